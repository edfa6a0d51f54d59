package natvis

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

func isIntrinsic(name string) func(*element) bool {
	return func(e *element) bool { return e.tag == "Intrinsic" && e.attr("Name") == name }
}

// definitions lists the intrinsics of a name: the entry's, or else those of the type's other entries, or else the file's.
func (b *binding) definitions(name string) []*element {
	return b.intrinsics.Get(name, func() []*element {
		for _, owner := range slices.Concat([]*element{b.entry}, b.siblings, []*element{{children: b.file.contents().intrinsics}}) {
			if found := owner.only(isIntrinsic(name)).children; len(found) > 0 {
				return found
			}
		}
		return nil
	})
}

// Function finds an intrinsic, or one of the debugger's own functions.
func (s *scope) Function(name string) func([]value.Value) value.Value {
	if len(s.definitions(name)) > 0 {
		return func(arguments []value.Value) value.Value { return s.call(name, arguments) }
	}
	count, f := standard(name)
	if f == nil {
		return nil
	}
	return func(arguments []value.Value) value.Value {
		if len(arguments) != count {
			return s.missing(fault("%s takes %d arguments", name, count))
		}
		n, err := f(s, arguments)
		result := eval.Integer(&s.context, n)
		result.Err = err
		return result
	}
}

// call tries each definition of an intrinsic, as files give one for each release of their library.
// Those whose parameters have the arguments' types come first.
func (s *scope) call(name string, arguments []value.Value) value.Value {
	if result, known := s.results[name]; known && len(arguments) == 0 {
		return result
	}
	result := s.missing(errArguments)
	definitions := s.definitions(name)
	for _, exact := range []bool{true, false} {
		for _, e := range definitions {
			if len(e.children) == len(arguments) && eval.IsFault(result.Err) && exact == (len(definitions) == 1 || s.takes(e, arguments)) {
				result = s.apply(e, arguments)
			}
		}
	}
	if s.results == nil {
		s.results = map[string]value.Value{}
	}
	if len(arguments) == 0 {
		s.results[name] = result
	}
	return result
}

var errArguments = &eval.Error{Err: errors.New("no Intrinsic of this name takes so many arguments"), Fault: true}

// takes reports whether an intrinsic takes some arguments without a cast of pointers.
func (s *scope) takes(e *element, arguments []value.Value) bool {
	for i, parameter := range e.children {
		wanted, given := eval.TypeNamed(parameter.attr("Type"), &s.context, s), arguments[i].Referent().Type.Plain()
		if wanted == nil {
			continue
		}
		wanted = wanted.Plain()
		for hops := 0; wanted.Kind == dwarf.Pointer && given.Kind == dwarf.Pointer && hops < maxDepth; hops++ {
			wanted, given = wanted.Elem().Plain(), given.Elem().Plain()
		}
		if max(wanted.Kind, given.Kind) >= dwarf.Pointer && wanted.Name() != given.Name() {
			return false
		}
	}
	return true
}

func (s *scope) apply(e *element, arguments []value.Value) value.Value {
	if errors.Is(s.self.Err, errNoObject) && slices.Contains(s.calling, e) {
		return s.missing(errNoObject) // With no object, nothing would end the recursion.
	}
	variables, node := s.variables, s.node
	s.variables, s.node, s.calling = nil, nil, append(s.calling, e)
	for i, parameter := range e.children {
		s.declare(parameter.attr("Name"), s.converted(arguments[i], parameter.attr("Type")))
	}
	result := s.converted(s.evaluate(e.attr("Expression")), e.attr("ReturnType"))
	s.variables, s.node, s.calling = variables, node, s.calling[:len(s.calling)-1]
	result.Err = blame(e, result.Err)
	return result
}

// converted leaves a value as it is where the type is not stated, or is one that only Windows has.
func (s *scope) converted(v value.Value, typeName string) value.Value {
	if typeName == "" || eval.IsFault(v.Err) {
		return v
	}
	if t := eval.TypeNamed(typeName, &s.context, s); t != nil {
		return eval.Cast(v, t)
	}
	return v
}

// standard finds one of the functions that Visual Studio has of its own, and the count of its arguments.
func standard(name string) (count int, f func(*scope, []value.Value) (int64, error)) {
	switch name {
	case "strlen", "wcslen":
		return 1, length
	case "strnlen", "wcsnlen":
		return 2, length
	case "strcmp", "wcscmp":
		return 2, compare(strings.Clone)
	case "strncmp", "wcsncmp":
		return 3, compare(strings.Clone)
	case "_stricmp", "_wcsicmp":
		return 2, compare(strings.ToLower)
	case "_strnicmp", "_wcsnicmp":
		return 3, compare(strings.ToLower)
	case "__log2":
		return 1, log2
	case "__findnonnull", "__findNonNull":
		return 2, findNonNull
	case "__checked":
		return 2, checked
	case "__mapped":
		return 1, mapped
	}
	return 0, nil
}

// maxText is the longest string that those functions read.
const maxText = 1 << 20

// texts reads some strings, which a further argument cuts short.
func texts(arguments []value.Value, count int) (all []string, err error) {
	limit := int64(maxText)
	if len(arguments) > count {
		limit, err = integer(arguments[count])
	}
	for _, v := range arguments[:count] {
		text, isString, failure := pretty.Text(v, uint64(min(max(limit, 0), maxText)))
		if !isString {
			failure = cmp.Or(v.Err, errors.New("it is not a string"))
		} else if int64(len(text)) >= limit && limit < maxText {
			failure = nil
		}
		all, err = append(all, text), cmp.Or(err, failure)
	}
	return all, err
}

func length(_ *scope, arguments []value.Value) (int64, error) {
	all, err := texts(arguments, 1)
	if eval.Decayed(arguments[0]).Type.Plain().Elem().Size() > 1 {
		return int64(len([]rune(all[0]))), err
	}
	return int64(len(all[0])), err
}

func compare(fold func(string) string) func(*scope, []value.Value) (int64, error) {
	return func(_ *scope, arguments []value.Value) (int64, error) {
		all, err := texts(arguments, 2)
		return int64(strings.Compare(fold(all[0]), fold(all[1]))), err
	}
}

func log2(_ *scope, arguments []value.Value) (int64, error) {
	n, err := eval.Whole(arguments[0])
	return int64(cmp.Or(n, new(big.Int)).BitLen() - 1), err
}

// findNonNull gives the index of the first pointer that is not null, or -1.
func findNonNull(s *scope, arguments []value.Value) (int64, error) {
	count, err := integer(arguments[1])
	first := eval.Decayed(arguments[0]).Deref()
	for i := int64(0); i < count && err == nil; i++ {
		var element uint64
		element, err = first.Part(uint64(i)*first.Type.Size(), first.Type).Uint()
		if element != 0 {
			return i, err
		}
		if i%1024 == 0 {
			err = cmp.Or(err, s.step())
		}
	}
	return -1, err
}

// checked is Cairn's own: __checked(size, size <= capacity) gives the size, or says that the object is corrupt.
func checked(_ *scope, arguments []value.Value) (int64, error) {
	n, err := integer(arguments[0])
	sound, failure := eval.Truth(arguments[1])
	if err == nil && failure == nil && !sound {
		err = fmt.Errorf("%w: its bookkeeping does not allow %d", variable.ErrCorrupt, n)
	}
	return n, cmp.Or(err, failure)
}

// mapped is Cairn's own too: it gives 1 for an address in the process's memory.
func mapped(s *scope, arguments []value.Value) (int64, error) {
	addr, err := integer(arguments[0])
	if s.context.Memory.RegionAt(arch.Addr(addr)) == nil {
		return 0, err
	}
	return 1, err
}

// integer reads a whole number. One with the top bit set comes out negative, whatever its type.
func integer(v value.Value) (int64, error) {
	n, err := eval.Whole(v)
	if err != nil {
		return 0, err
	}
	if n.IsUint64() {
		return int64(n.Uint64()), nil
	}
	return n.Int64(), nil
}
