package mono

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/code/cfi"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono/ecma"
	"cairn/engine/internal/runtimes/records"
)

// method is one compiled body, from the JIT or from a precompiled assembly.
type method struct {
	rt         *Runtime
	start, end arch.Addr
	described  *jit.Method
	handle     arch.Addr // Its MonoMethod, or 0.
	image      arch.Addr // Its MonoImage, or 0 if it has no metadata of its own.
	token      ecma.Token
	points     []jit.Position // Its sequence points.

	symbols   lazy.Value[methodSymbols]
	positions lazy.Value[[]jit.Position]
	debug     lazy.Value[*debugRecord]
}

// compiledAt searches each domain's table, whose chunks and their entries are sorted.
func (rt *Runtime) compiledAt(addr arch.Addr) *jit.Method {
	r := rt.reader()
	for domain := range r.domains() {
		table := domain.Follow("jit_info_table", "MonoJitInfoTable")
		chunks, count := table.Place("chunks"), min(table.Uint("num_chunks"), records.MaxLinks)
		i := sort.Search(int(count), func(i int) bool {
			return r.At(r.Element(chunks, uint64(i)), "MonoJitInfoTableChunk").Pointer("last_code_end") > addr
		})
		// Freed code leaves entries with no method, which may overlap the one that is wanted.
	search:
		for chunk := range r.Each(chunks.Add(int64(i*r.arch().WordSize)), count-uint64(i), "MonoJitInfoTableChunk") {
			for info := range r.Each(chunk.Place("data"), chunk.Uint("num_elements"), "MonoJitInfo") {
				switch start := info.Pointer("code_start"); {
				case !info.Flag("d.method") || start+info.Pointer("code_size") <= addr:
				case start > addr:
					break search
				default:
					return rt.methods.Get(start, func() *jit.Method { return r.compiled(info) })
				}
			}
		}
	}
	return nil
}

func (r *reader) compiled(info record) *jit.Method {
	m := &method{rt: r.Runtime, start: info.Pointer("code_start")}
	m.end = m.start + arch.Addr(info.Uint("code_size"))
	unwinding := r.Element(r.Pointer(r.global("cached_info")), info.Uint("unwind_info"))
	instructions, epilogue := r.Bytes(unwinding+4, r.Uint(unwinding, 4)), epilogueSize(info)
	if info.Flag("has_unwind_info") { // LLVM's code keeps its table elsewhere, and is left to guesses.
		instructions = nil
	}
	if info.Flag("is_trampoline") {
		described := &jit.Method{Name: "(trampoline) " + r.text(info.Follow("d.tramp_info", "MonoTrampInfo"), "name"), Start: m.start, End: m.end}
		r.addStates(described, instructions, epilogue)
		return described
	}
	if points := info.Pointer("seq_points"); points != 0 {
		c := r.Stream(points)
		header := c.ULEB()
		if inline := header&2 != 0; !inline {
			c = r.Stream(arch.Addr(c.Word()))
		}
		m.points = sequencePoints(c.Sub(header>>2), header&1 != 0, m.start)
	}
	described := m.describe(m.identify(r, info.Follow("d.method", "MonoMethod")))
	r.addStates(described, instructions, epilogue)
	return described
}

// epilogueSize finds a record behind a MonoJitInfo's clauses and its other optional parts.
func epilogueSize(s record) uint64 {
	if !s.Flag("has_arch_eh_info") {
		return 0
	}
	r := s.Reader
	at := s.Place("clauses") + arch.Addr(s.Uint("num_clauses")*r.SizeOf("MonoJitExceptionInfo"))
	if s.Flag("has_generic_jit_info") {
		at += arch.Addr(r.SizeOf("MonoGenericJitInfo"))
	}
	if s.Flag("has_try_block_holes") {
		const table = "MonoTryBlockHoleTableJitInfo"
		at += arch.Addr(r.SizeOf(table) + r.At(at, table).Uint("num_holes")*r.SizeOf("MonoTryBlockHoleJitInfo"))
	}
	return r.At(at, "MonoArchEHJitInfo").Uint("epilog_size")
}

// addStates gives a method its call frame instructions, which have no CIE.
func (r *reader) addStates(m *jit.Method, instructions []byte, epilogueSize uint64) {
	if a := r.arch(); len(instructions) > 0 {
		fde := cfi.FDE{
			CIE:   &cfi.CIE{Format: a.Format, CodeAlign: 1, DataAlign: -int64(a.WordSize), Return: a.Return},
			Start: m.Start, End: m.End, Instructions: instructions, Epilogue: m.End - arch.Addr(epilogueSize),
		}
		m.States = fde.Rows()
	}
}

// identify takes a method's identity from its MonoMethod, and gives its name.
func (m *method) identify(r *reader, handle record) string {
	m.handle = handle.Addr
	class := handle.Follow("klass", "MonoClass")
	name := r.className(class, 0) + "." + ecma.Instantiated(r.text(handle, "name"), r.context(handle).Method)
	if kind := handle.Uint("wrapper_type"); kind != 0 {
		name = "(wrapper " + r.wrapperKind(kind) + ") " + name
	} else if !handle.Flag("sre_method") {
		m.image, m.token = class.Pointer("image"), ecma.Token(handle.Uint("token"))
	}
	if r.text(handle, "name") == unknownName && m.image != 0 {
		return fmt.Sprintf("(method %#08x of %s)", uint32(m.token), filepath.Base(r.assembly(m.image).path))
	}
	if r.Err != nil {
		return "(managed method; " + r.Err.Error() + ")"
	}
	return name
}

// wrapperKind spells a MonoWrapperType as Mono's own stack traces do.
func (r *reader) wrapperKind(kind uint64) string {
	if t := r.layout("MonoWrapperType"); t != nil {
		for _, e := range t.Enumerators() {
			if e.Value.Low == kind {
				return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(e.Name, "MONO_WRAPPER_"), "_", "-"))
			}
		}
	}
	return "unknown"
}

func (m *method) describe(name string) *jit.Method {
	m.described = &jit.Method{Name: name, Language: "csharp", Start: m.start, End: m.end}
	if m.image != 0 {
		m.described.Positions = func() []jit.Position { return m.positions.Get(m.readPositions) }
		m.described.Variables = m.variables
	}
	return m.described
}

// exitOffset is the IL offset of the sequence point that leaves a method. The one that enters it has -1.
const exitOffset = 0xffffff

// sequencePoints decodes rows of changes in the IL offset and the native one.
func sequencePoints(c binread.Cursor, long bool, start arch.Addr) (points []jit.Position) {
	zigzag := func() int64 {
		n := c.ULEB()
		return int64(n>>1) ^ -int64(n&1)
	}
	for at := (jit.Position{Addr: start}); c.More(); {
		at.Offset += int(zigzag())
		at.Addr = at.Addr.Add(zigzag())
		if long {
			const exits = 2
			if c.ULEB()&exits != 0 {
				at.Offset = exitOffset
			}
			for successors := c.ULEB(); successors > 0 && c.More(); successors-- {
				c.ULEB()
			}
		}
		points = append(points, at)
	}
	return points
}

// readPositions prefers the debug record's, which are finer than the sequence points.
func (m *method) readPositions() []jit.Position {
	positions := m.points
	if record := m.debugRecord(); record != nil && len(record.positions) > 0 {
		positions = record.positions
	}
	positions = slices.DeleteFunc(slices.Clone(positions), func(p jit.Position) bool { return p.Offset < 0 || p.Offset >= exitOffset })
	slices.SortStableFunc(positions, func(a, b jit.Position) int { return cmp.Compare(a.Addr, b.Addr) })
	if len(positions) > 0 { // The prologue counts to the first line.
		positions = slices.Insert(positions, 0, jit.Position{Addr: m.start})
	}
	symbols := m.methodSymbols()
	for i := range positions {
		positions[i].Line = symbols.LineAt(uint32(positions[i].Offset))
	}
	return positions
}

func (m *method) methodSymbols() methodSymbols {
	return m.symbols.Get(func() methodSymbols { return m.rt.assembly(m.image).methodSymbols(m.token) })
}
