// Package inflate gives random access to a compressed section. It inflates only as far as is read, keeps only
// what is read, and notes restart points on the way so that going back is cheap. A large section's restart
// points and the parts that were read go into the cache, so that the next open inflates next to nothing.
package inflate

import (
	"debug/elf"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/image/cache"
)

const (
	// MaxSize is the largest section that is inflated.
	MaxSize = 64 << 30
	// grain is the unit in which inflated bytes are kept.
	grain = 32 << 10
	// small sections are kept whole as far as they are inflated: going back would cost more than the memory.
	small = 2 << 20
	// cached is the size of a section from which the cache saves more than it costs.
	cached = 256 << 10
	// maxIdle is how many decoders are kept where they stand, for readers that go on from there.
	maxIdle = 4
)

// Stream is one compressed section. It is safe for concurrent use, and readers of parts that were passed before work side by side.
type Stream struct {
	out     []byte        // Address space for the whole section; pages exist only where it was read.
	have    []atomic.Bool // By grain.
	read    []atomic.Bool // By grain: it is present, and was asked for.
	keepAll bool
	source  source
	store   *store

	filling [64]sync.Mutex // By grain, over out and have.
	ahead   sync.Mutex     // Held to inflate what has never been passed, which only one can usefully do.

	mu   sync.Mutex
	idle []*decoder
}

// source starts decoders for one method of compression.
type source interface {
	// restartBefore gives the last offset, at or before the one given, from which a decoder can start, and whether that is the last of all.
	restartBefore(offset uint64) (restart uint64, last bool)
	decoderAt(restart uint64) (io.Reader, error)
	close()
}

// decoder is a reader that stands at an offset, with the grain that ends there.
type decoder struct {
	io.Reader
	at     uint64
	whole  bool // buffer holds all of that grain.
	buffer [grain]byte
}

// New prepares to read data, which inflates to size bytes. It is cached under key, unless that is empty.
func New(method elf.CompressionType, data []byte, size uint64, key string) (*Stream, error) {
	if size > MaxSize {
		return nil, fmt.Errorf("its stated size is past the limit of %d GiB", MaxSize>>30)
	}
	if size < cached {
		key = ""
	}
	s := &Stream{have: make([]atomic.Bool, (size+grain-1)/grain), keepAll: size <= small}
	s.read = make([]atomic.Bool, len(s.have))
	switch method {
	case elf.COMPRESS_ZLIB:
		s.source = newDeflate(data, size, key)
	case elf.COMPRESS_ZSTD:
		s.source = &zstdSource{data: data}
		s.keepAll = true
	default:
		return nil, fmt.Errorf("compression method %d is unknown", method)
	}
	var err error
	s.out, err = unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(s.out, unix.MADV_NOHUGEPAGE) // One string read must not cost 2 MB.
	s.store = &store{pages: cache.OpenPages(key, int64(size), grain), out: s.out}
	return s, nil
}

// Range gives n bytes from offset on, which lie within the section. They stay valid until Close.
func (s *Stream) Range(offset, n uint64) ([]byte, error) {
	first, end := int(offset/grain), int((offset+n+grain-1)/grain)
	if end-first > 1 || !s.read[first].Load() {
		if err := s.fill(first, end); err != nil {
			return nil, err
		}
	}
	return s.out[offset:][:n:n], nil
}

func (s *Stream) bounds(first, end int) (from, to uint64) {
	return uint64(first) * grain, min(uint64(end)*grain, uint64(len(s.out)))
}

// fill makes some grains present, from the cache or else by inflating.
func (s *Stream) fill(first, end int) error {
	s.prepare(first, end)
	for g := first; g < end; g++ {
		if s.read[g].Load() || s.load(g) {
			continue
		}
		if err := s.inflate(g, func(data []byte) { s.keep(g, data) }); err != nil {
			return err
		}
		s.read[g].Store(true)
		s.store.add(g)
	}
	return nil
}

// prepare asks for huge pages under a long run that is about to be filled, which spares thousands of page faults.
func (s *Stream) prepare(first, end int) {
	const huge = 2 << 20
	if from, to := s.bounds(first, end); to-from >= huge && !s.have[(first+end)/2].Load() {
		_ = unix.Madvise(s.out[from:to], unix.MADV_HUGEPAGE)
	}
}

// load takes a grain from the cache.
func (s *Stream) load(g int) bool {
	if !s.store.pages.Has(g) || !s.put(g, func(room []byte) bool { return s.store.pages.Read(g, room) }) {
		return false
	}
	s.read[g].Store(true)
	return true
}

func (s *Stream) keep(g int, data []byte) {
	s.put(g, func(room []byte) bool { copy(room, data); return true })
}

// put has fill write a grain in its place, unless it is there already, and reports whether fill did.
func (s *Stream) put(g int, fill func(room []byte) bool) bool {
	lock := &s.filling[g%len(s.filling)]
	lock.Lock()
	defer lock.Unlock()
	if s.have[g].Load() {
		return false
	}
	from, to := s.bounds(g, g+1)
	_ = unix.Madvise(s.out[from:to], unix.MADV_POPULATE_WRITE) // One call is quicker than a fault for each page.
	s.have[g].Store(fill(s.out[from:to]))
	return s.have[g].Load()
}

// Append adds n bytes from offset on to buffer, and keeps none that it did not have.
func (s *Stream) Append(buffer []byte, offset, n uint64) ([]byte, error) {
	buffer = slices.Grow(buffer, int(min(n, 64<<20)))
	for end := offset + n; offset < end; offset = (offset/grain + 1) * grain {
		g := int(offset / grain)
		take := func(data []byte) {
			buffer = append(buffer, data[offset%grain:][:min(end-offset, grain-offset%grain)]...)
		}
		if s.have[g].Load() {
			take(s.out[g*grain:])
		} else if err := s.inflate(g, take); err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// Pass inflates as far as an offset and keeps nothing, so that what lies before is then quick to reach.
// It does nothing where the cache shows that the section was read before, and stops when told to.
func (s *Stream) Pass(offset uint64, stop func() bool) {
	const stride = 4
	if s.IsCached() {
		return
	}
	from, _ := s.source.restartBefore(offset)
	for g := int(from / grain); g < int(offset/grain) && !stop(); g += stride {
		if _, last := s.source.restartBefore(uint64(g) * grain); last && !s.have[g].Load() && s.inflate(g, func([]byte) {}) != nil {
			return
		}
	}
}

// IsCached reports whether the cache had parts of the section when it was opened.
func (s *Stream) IsCached() bool { return s.store.pages.Exists() }

// inflate hands a grain to use. A decoder that fails, or faults, is not used again.
func (s *Stream) inflate(g int, use func([]byte)) error {
	from, to := s.bounds(g, g+1)
	if _, last := s.source.restartBefore(from); last {
		s.ahead.Lock()
		defer s.ahead.Unlock()
	}
	if s.have[g].Load() {
		use(s.out[from:to])
		return nil
	}
	d, err := s.decoderFor(from, to)
	for err == nil && d.at < to {
		passing, n := int(d.at/grain), min(grain-d.at%grain, to-d.at)
		d.whole = d.at%grain == 0
		_, err = io.ReadFull(d, d.buffer[:n])
		d.at += n
		if err == nil && d.whole && s.keepAll {
			s.keep(passing, d.buffer[:n])
		}
	}
	if err != nil {
		return err
	}
	use(d.buffer[:to-from])
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle[max(len(s.idle)+1-maxIdle, 0):], d)
	return nil
}

// decoderFor takes the idle decoder that stands closest before a grain, or right behind it, unless a restart point is closer.
func (s *Stream) decoderFor(from, to uint64) (*decoder, error) {
	restart, _ := s.source.restartBefore(from)
	s.mu.Lock()
	best := -1
	for i, d := range s.idle {
		if d.at >= restart && (d.at <= from || (d.at == to && d.whole)) && (best < 0 || d.at > s.idle[best].at) {
			best = i
		}
	}
	if best >= 0 {
		d := s.idle[best]
		s.idle = slices.Delete(s.idle, best, best+1)
		s.mu.Unlock()
		return d, nil
	}
	s.mu.Unlock()
	reader, err := s.source.decoderAt(restart)
	return &decoder{Reader: reader, at: restart}, err
}

// Close finishes the cache's entries and frees the inflated bytes.
func (s *Stream) Close() {
	s.source.close()
	s.store.close()
	_ = unix.Munmap(s.out)
}
