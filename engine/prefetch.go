package engine

func (s *Snapshot) prefetch([]host) {}
