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
