// Package inflate gives random access to a compressed section. It inflates only as far as is read,
// keeps only what is read, and notes restart points on the way so that going back is cheap.
package inflate

import (
	"debug/elf"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// MaxSize is the largest section that is inflated.
	MaxSize = 64 << 30
	// grain is the unit in which inflated bytes are kept.
	grain = 32 << 10
	// small sections are kept whole as far as they are inflated: going back would cost more than the memory.
	small = 2 << 20
)

// Stream is one compressed section. It is safe for concurrent use.
type Stream struct {
	out  []byte        // Address space for the whole section; pages exist only where it was read.
	have []atomic.Bool // By grain.

	mu      sync.Mutex
	source  source
	decoder io.Reader // Stands at offset at.
	at      uint64
	keepAll bool
	scratch [grain]byte
	passed  uint64 // The end of the grain that is in scratch.
}

// source starts decoders for one method of compression.
type source interface {
	// restartBefore is the last offset, at or before the one given, from which a decoder can start.
	restartBefore(offset uint64) uint64
	decoderAt(restart uint64) (io.Reader, error)
	close()
}

// New prepares to read data, which inflates to size bytes. Restart points are cached under key, unless that is empty.
func New(method elf.CompressionType, data []byte, size uint64, key string) (*Stream, error) {
	if size > MaxSize {
		return nil, fmt.Errorf("its stated size is past the limit of %d GiB", MaxSize>>30)
	}
	s := &Stream{have: make([]atomic.Bool, (size+grain-1)/grain), keepAll: size <= small}
	switch method {
	case elf.COMPRESS_ZLIB:
		s.source = newDeflate(data, size, key)
	case elf.COMPRESS_ZSTD:
		s.source, s.keepAll = &zstdSource{data: data}, true
	default:
		return nil, fmt.Errorf("compression method %d is unknown", method)
	}
	var err error
	s.out, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(s.out, unix.MADV_NOHUGEPAGE) // One string read must not cost 2 MB.
	return s, nil
}

// Range gives n bytes from offset on, which lie within the section. They stay valid until Close.
func (s *Stream) Range(offset, n uint64) ([]byte, error) {
	for g := offset / grain; g*grain < offset+n; g++ {
		if !s.have[g].Load() {
			if err := s.copyGrain(g, true, 0, nil); err != nil {
				return nil, err
			}
		}
	}
	return s.out[offset:][:n:n], nil
}

// Append adds n bytes from offset on to buffer, and keeps none that it did not have.
func (s *Stream) Append(buffer []byte, offset, n uint64) ([]byte, error) {
	for end := offset + n; offset < end; {
		part, held := min(end-offset, grain-offset%grain), len(buffer)
		buffer = slices.Grow(buffer, int(part))[:held+int(part)]
		if err := s.copyGrain(offset/grain, false, offset%grain, buffer[held:]); err != nil {
			return nil, err
		}
		offset += part
	}
	return buffer, nil
}

// copyGrain inflates up to and including grain g, and copies from offset within it.
func (s *Stream) copyGrain(g uint64, keep bool, offset uint64, into []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, end := g*grain, min((g+1)*grain, uint64(len(s.out)))
	if !s.have[g].Load() && s.passed != end {
		if err := s.inflateTo(start, end); err != nil {
			return err
		}
	}
	if s.have[g].Load() {
		copy(into, s.out[start+offset:])
		return nil
	}
	if copy(into, s.scratch[offset:]); keep {
		s.keep(g)
	}
	return nil
}

// inflateTo leaves the grain from start to end in scratch.
func (s *Stream) inflateTo(start, end uint64) (err error) {
	decoder := s.decoder
	s.decoder, s.passed = nil, 0 // One that fails, or faults, is not used again.
	if restart := s.source.restartBefore(start); decoder == nil || s.at > start || s.at < restart {
		if decoder, err = s.source.decoderAt(restart); err != nil {
			return err
		}
		s.at = restart
	}
	for s.at < end {
		g, whole := s.at/grain, s.at%grain == 0
		n, err := io.ReadFull(decoder, s.scratch[:min(grain-s.at%grain, end-s.at)])
		if err != nil {
			return err
		}
		if s.at += uint64(n); whole && s.keepAll {
			s.keep(g)
		}
	}
	s.decoder, s.passed = decoder, end
	return nil
}

func (s *Stream) keep(g uint64) {
	if !s.have[g].Load() {
		copy(s.out[g*grain:], s.scratch[:])
		s.have[g].Store(true)
	}
}

// Close caches the restart points and frees the inflated bytes.
func (s *Stream) Close() {
	s.source.close()
	_ = unix.Munmap(s.out)
}
