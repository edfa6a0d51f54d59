package v8

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/image/objfile"
	"cairn/engine/internal/runtimes/records"
)

// The releases of V8 in Node 20 and in Node 26.
const oldestMajor, newestMajor = 11, 14

// word is the size of a pointer and of a tagged value.
const word = 8

// layout is how one build of V8 lays out its objects and frames, by the constants that it exports for debuggers. It is records.Layouts.
type layout struct {
	members map[[2]string]records.Member
	types   map[uint64]string // The class of each instance type that is not a string's.

	firstNonString, firstFunction, lastFunction uint64
	baselineKind, kindMask, regexpMarker        uint64
	marker, function, bytecode, offset          int64  // From a frame's pointer.
	literals, inlinings, outermost              uint64 // Indices in the data for deoptimisation.
	flagsInPositions                            bool   // Since V8 14, a position's code offset has two flags beneath it, and no sign.
}

// constants are those named v8dbg_*, without that prefix.
type constants map[string]int64

func readConstants(file *objfile.File) constants {
	all := constants{}
	read := func(symbol objfile.Symbol) int64 {
		data := file.Loaded(symbol.Addr) // A zero is in no segment of the file.
		return file.Arch.Int(data[:min(len(data), 4)])
	}
	for symbol := range file.Symbols().Prefixed("v8dbg_") {
		all[strings.TrimPrefix(symbol.Name, "v8dbg_")] = read(symbol)
	}
	if symbol, found := file.Symbols().First("_ZN2v88internal7Version6major_E"); found {
		all["major"] = read(symbol)
	}
	return all
}

// newLayout's error is a clause that says why this build is not read.
func newLayout(a *arch.Arch, all constants) (*layout, error) {
	switch major := all["major"]; {
	case a != processor:
		return nil, errors.New("V8 is read only on amd64")
	case major < oldestMajor || major > newestMajor:
		return nil, fmt.Errorf("this is V8 %d, and Cairn knows %d to %d, as in Node 20 to 26", major, oldestMajor, newestMajor)
	case all["TaggedSize"] != word || all["SmiShiftSize"] != 31 || all["HeapObjectTag"] != 1:
		return nil, errors.New("this V8 was built with compressed pointers")
	}
	l := &layout{members: map[[2]string]records.Member{}, types: map[uint64]string{}, flagsInPositions: all["major"] >= 14}
	for name, value := range all {
		parts := strings.SplitN(name, "__", 3)
		if class, is := strings.CutPrefix(parts[0], "class_"); is && len(parts) == 3 {
			l.members[[2]string{class, parts[1]}] = records.Member{Offset: uint64(value), Size: sizeOf(parts[2])}
		} else if class, is := strings.CutPrefix(parts[0], "type_"); is && len(parts) == 2 {
			l.types[uint64(value)] = class
		}
	}
	var lacking error
	need := func(names ...string) int64 {
		for _, name := range names {
			if value, known := all[name]; known {
				return value
			}
		}
		lacking = cmp.Or(lacking, fmt.Errorf("this V8 does not export v8dbg_%s", names[0]))
		return 0
	}
	l.firstNonString = uint64(need("FirstNonstringType"))
	l.firstFunction = uint64(need("FirstJSFunctionType", "type_JSFunction__JS_FUNCTION_TYPE"))
	const kindsOfFunction = 15 // Class constructors and the builtin ones follow.
	l.lastFunction = cmp.Or(uint64(all["LastJSFunctionType"]), l.firstFunction+kindsOfFunction)
	l.baselineKind, l.kindMask = uint64(need("CodeKindBaseline")), uint64(need("CodeKindFieldMask"))
	l.regexpMarker = uint64(all["frametype_IrregexpFrame"]) << 1
	l.marker, l.function = need("off_fp_context"), need("off_fp_function")
	l.bytecode, l.offset = need("off_fp_bytecode_array"), need("off_fp_bytecode_offset")
	l.literals, l.inlinings = uint64(need("DeoptimizationDataLiteralArrayIndex")), uint64(need("DeoptimizationDataInliningPositionsIndex"))
	l.outermost = uint64(need("DeoptimizationDataWrappedSharedFunctionInfoIndex", "DeoptimizationDataSharedFunctionInfoWrapperIndex",
		"DeoptimizationDataSharedFunctionInfoIndex"))
	l.members[[2]string{"ScopeInfo", "flags"}] = records.Member{Offset: word, Size: word}
	for member, index := range map[string]string{"local_count": "ncontextlocals", "locals": "first_vars"} {
		l.members[[2]string{"ScopeInfo", member}] = records.Member{Offset: uint64(word + word*need("scopeinfo_idx_"+index)), Size: word}
	}
	return l, cmp.Or(lacking, l.complete())
}

func sizeOf(typeName string) uint64 {
	switch typeName {
	case "char":
		return 1
	case "uint16_t", "int16_t":
		return 2
	case "int", "int32_t", "uint32_t":
		return 4
	}
	return word
}

// neighbours place the members that some releases do not export, by their distance from one that they do. The first that applies counts.
var neighbours = []struct {
	class, member, from string
	distance            int64
	size                uint64
}{
	{"SharedFunctionInfo", "script", "script_or_debug_info", 0, word},
	{"Script", "line_offset", "name", word, word},
	{"ExternalString", "resource_data", "resource", word, word},
	{"BytecodeArray", "source_position_table", "wrapper", word, word},
	{"BytecodeArray", "source_position_table", "data", -22, word},
	{"Code", "source_position_table", "wrapper", -word, word},
	{"Code", "source_position_table", "instruction_stream", -word, word},
	{"Code", "deoptimization_data", "source_position_table", -word, word},
	{"Code", "instruction_stream", "source_position_table", word, word},
	{"Code", "instruction_start", "instruction_stream", word, word},
	{"Code", "flags", "instruction_start", word, 4},
	{"Code", "instruction_size", "instruction_start", 2 * word, 4},
	{"Code", "metadata_size", "instruction_size", 4, 4},
}

// complete adds the neighbours, and checks that every member which is read is known.
func (l *layout) complete() error {
	for _, n := range neighbours {
		_, known := l.members[[2]string{n.class, n.member}]
		if from, placed := l.members[[2]string{n.class, n.from}]; placed && !known {
			l.members[[2]string{n.class, n.member}] = records.Member{Offset: from.Offset + uint64(n.distance), Size: n.size}
		}
	}
	for _, name := range strings.Fields(`Map.instance_type JSFunction.shared SharedFunctionInfo.name_or_scope_info SharedFunctionInfo.script
		Script.name Script.source String.length SeqOneByteString.chars ConsString.first ConsString.second ThinString.actual
		SlicedString.parent SlicedString.offset ExternalString.resource_data FixedArrayBase.length FixedArray.data
		BytecodeArray.source_position_table Code.deoptimization_data Code.instruction_size InstructionStream.instruction_start`) {
		class, member, _ := strings.Cut(name, ".")
		if _, err := l.Member(class, member); err != nil {
			return err
		}
	}
	return nil
}

// Member is for records.Layouts.
func (l *layout) Member(class, name string) (records.Member, error) {
	member, known := l.members[[2]string{class, name}]
	if !known {
		return member, fmt.Errorf("this V8 does not say where its %s has %s", class, name)
	}
	return member, nil
}

// SizeOf is for records.Layouts.
func (l *layout) SizeOf(class string) (uint64, error) {
	return 0, fmt.Errorf("V8 does not export the size of its %s", class)
}

func (l *layout) offsetOf(class, name string) arch.Addr {
	return arch.Addr(l.members[[2]string{class, name}].Offset)
}
