package v8

import (
	"bytes"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// Findings is for diagnose.Explainer. It explains why V8 is ending the program.
func (r *Runtime) Findings(c *diagnose.Case) []diagnose.Finding {
	if r.find().module == nil || c.Process.Signal == nil || len(c.Threads) == 0 || c.Arch != processor {
		return nil
	}
	t := c.Threads[0]
	for i := range min(t.Len()-1, diagnose.MaxPlumbing) {
		var finding diagnose.Finding
		where := diagnose.InOwnFrame(t, i)
		switch t.Stack().Place(i).Function {
		case "node::OOMErrorHandler":
			finding = r.outOfMemory(t, i+1, where)
		case "V8_Fatal":
			finding = diagnose.NewFinding(diagnose.Abort, t, "V8 met a fatal error%s", where)
			finding.Message = r.failureMessage(t.Frame(i))
		case "v8::internal::Isolate::CreateMessageOrAbort":
			finding = diagnose.NewFinding(diagnose.UncaughtException, t, "An exception was thrown%s, and nothing caught it", where)
		default:
			continue
		}
		own := diagnose.OwnFrame(t, i)
		finding.Add(t, own, "%s led to it", diagnose.Where(t.Frame(own)))
		finding.Fatal = true
		return []diagnose.Finding{finding}
	}
	return nil
}

// outOfMemory recovers the handler's arguments from its caller, which keeps them in registers across its other calls:
// a constant text, and details that begin with whether it is the heap that is full.
func (r *Runtime) outOfMemory(t *stack.Thread, caller int, where string) diagnose.Finding {
	var texts []string
	isHeap, cursor := false, t.Frame(caller).Cursor()
	for _, reg := range calleeSaved {
		value, _ := cursor.Register(reg)
		addr := arch.Addr(value)
		if r.target.Modules.At(addr) != r.find().module {
			continue
		}
		details, _ := r.target.Memory.Bytes(addr, 2*word)
		isHeap = isHeap || string(details) == "\x01"+strings.Repeat("\x00", 2*word-1)
		if text := r.constantText(addr); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	for i := caller; i < min(t.Len(), caller+4); i++ {
		isHeap = isHeap || t.Stack().Place(i).Function == "v8::internal::Heap::FatalProcessOutOfMemory"
	}
	finding := diagnose.NewFinding(diagnose.OutOfMemory, t, "V8 ran out of memory%s", where)
	if len(texts) == 1 {
		finding.Message = texts[0]
	}
	if isHeap { // As Node prints it.
		finding.Message = strings.TrimSpace(finding.Message + " Allocation failed - JavaScript heap out of memory")
	}
	return finding
}

// constantText gives the whole C string that begins at addr, if it is words in read-only data.
func (r *Runtime) constantText(addr arch.Addr) string {
	const shortest = 4
	space := r.target.Memory
	text, whole, _ := space.CString(addr, diagnose.MaxMessage)
	before, err := space.Uint(addr-1, 1)
	isOdd := func(c rune) bool { return c < ' ' || c > '~' || c == '%' }
	if !whole || err != nil || before != 0 || len(text) < shortest || space.RegionAt(addr).Writable || strings.ContainsFunc(text, isOdd) {
		return ""
	}
	return text
}

// failureMessage finds what V8_Fatal printed. It keeps a copy in its frame, behind a marker, for those who read crash dumps.
func (r *Runtime) failureMessage(f stack.Frame) string {
	const largestFrame, marker = 1 << 16, "\x10\xde\xca\xde\x00\x00\x00\x00"
	data, _ := r.target.Memory.Bytes(f.SP, min(uint64(f.CFA-f.SP), largestFrame))
	_, message, _ := bytes.Cut(data, []byte(marker))
	message, _, _ = bytes.Cut(message, []byte{0})
	return string(message)
}
