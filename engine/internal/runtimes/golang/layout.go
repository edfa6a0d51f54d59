package golang

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/godwarf"
	"github.com/go-delve/delve/pkg/proc"
)

// layout is where the runtime's record of a goroutine, its g, has the fields that every listing needs.
// Delve would make a variable of each, and keep the records for good.
type layout struct {
	size                                           uint64
	id, status, waitReason, creator, start, labels field
	pc, sp, bp, lr                                 field // Where it stood when it left its stack.
}

// field is a whole number within a record. One that an architecture lacks is empty.
type field struct{ start, end int64 }

func readLayout(info *proc.BinaryInfo) (layout, error) {
	g, err := info.FindType("runtime.g")
	if err != nil {
		return layout{}, errors.New("the debug information does not describe the runtime's goroutines")
	}
	need := func(path string) field {
		f := fieldOf(g, path)
		if f == (field{}) {
			err = cmp.Or(err, errors.New("the runtime's record of a goroutine has no field "+path))
		}
		return f
	}
	found := layout{
		size: uint64(g.Size()),
		id:   need("goid"), status: need("atomicstatus"), waitReason: need("waitreason"), creator: need("gopc"), start: need("startpc"), labels: need("labels"),
		pc: need("sched.pc"), sp: need("sched.sp"), bp: fieldOf(g, "sched.bp"), lr: fieldOf(g, "sched.lr"),
	}
	return found, err
}

// fieldOf follows a path of names between dots.
func fieldOf(record godwarf.Type, path string) field {
	var offset int64
	t := record
	for name := range strings.SplitSeq(path, ".") {
		outer, isStruct := godwarf.ResolveTypedef(t).(*godwarf.StructType)
		if !isStruct {
			return field{}
		}
		i := slices.IndexFunc(outer.Field, func(f *godwarf.StructField) bool { return f.Name == name })
		if i < 0 {
			return field{}
		}
		offset, t = offset+outer.Field[i].ByteOffset, outer.Field[i].Type
	}
	if size := t.Size(); offset >= 0 && size > 0 && size <= 8 && offset <= record.Size()-size {
		return field{offset, offset + size}
	}
	return field{}
}
