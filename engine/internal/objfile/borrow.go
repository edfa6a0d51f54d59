package objfile

// Borrow is Range for a reader that passes over much and keeps none of it. A compressed section's
// bytes go into the buffer, which is what the last call gave, and are valid only until the next.
func (s *Section) Borrow(offset, n uint64, buffer []byte) ([]byte, error) {
	if s.stream == nil || offset > s.size {
		return s.Range(offset, n)
	}
	stream, err := s.stream()
	if err != nil {
		return nil, err
	}
	return stream.Append(buffer[:0], offset, min(n, s.size-offset))
}

// Pass inflates a compressed section as far as an offset, so that reading before there is then quick. It ends early if stop says so.
func (s *Section) Pass(offset uint64, stop func() bool) {
	if s.IsCompressed() {
		if stream, err := s.stream(); err == nil {
			stream.Pass(min(offset, s.size), stop)
		}
	}
}

// IsCompressed reports whether reading the section means inflating it.
func (s *Section) IsCompressed() bool { return s != nil && s.stream != nil }

// IsCached reports whether the cache has parts of a compressed section.
func (s *Section) IsCached() bool {
	stream, err := s.stream()
	return err == nil && stream.IsCached()
}
