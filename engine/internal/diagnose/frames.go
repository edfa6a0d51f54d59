package diagnose

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
)

// Where names a frame for a sentence.
func Where(f stack.Frame) string {
	var notes []string
	if f.File != "" {
		notes = append(notes, stack.Position(path.Base(f.File), f.Line))
	}
	if f.FoundBy.IsGuess() {
		notes = append(notes, "a guess")
	}
	if notes == nil {
		return title(f)
	}
	return title(f) + " (" + strings.Join(notes, ", ") + ")"
}

func title(f stack.Frame) string { return briefName(f.Title()) }

// briefName leaves out a name's template arguments where they would swamp a sentence.
func briefName(name string) string {
	const longest = 80
	if len(name) <= longest {
		return name
	}
	return shortened(names.Generic(name), longest)
}

// OwnFrame is Thread.OwnFrame, or else start.
func OwnFrame(t *stack.Thread, start int) int {
	if own, found := t.Stack().OwnFrame(start); found {
		return own
	}
	return start
}

// Call names a frame for a sentence. One of a library's is named by the call that the program made, unless an interpreter made that.
func Call(t *stack.Thread, index int) string {
	switch own := OwnFrame(t, index); {
	case own == index:
		return Where(t.Frame(index))
	case t.Frame(own).Kind == stack.Interpreted:
		return title(t.Frame(index)) + ", under " + Where(t.Frame(own))
	default:
		return calledAs(t, own-1) + ", called by " + Where(t.Frame(own))
	}
}

// calledAs names a frame that has no name by the function that its caller called, which has jumped on to it.
func calledAs(t *stack.Thread, index int) string {
	if frame := t.Frame(index); frame.Function == "" && index+1 < t.Len() {
		return cmp.Or(t.Frame(index+1).Called(), frame.Title())
	}
	return title(t.Frame(index))
}

// culprit is Call for a frame that failed. A wrapper that was inlined, such as strcpy's, is part of the program's function.
func culprit(t *stack.Thread, index int) string {
	if own := OwnFrame(t, index); own > index && t.Frame(own-1).Kind == stack.Inlined && t.Frame(own).Kind.IsNative() {
		return Where(t.Frame(own))
	}
	return Call(t, index)
}

// nameScript adds the line of the program's own script under which native code failed.
func (f *Finding) nameScript() {
	for _, t := range f.Threads {
		for i := range min(t.Len(), stack.MaxHandlerFrames) {
			if place := t.Stack().Place(i); place.Language == "" || place.Library {
				continue
			} else if place.Kind != stack.Interpreted {
				break
			}
			where := Where(t.Frame(i))
			if len(f.Threads) == 1 && !strings.Contains(f.Claim, where) {
				f.Claim += ", under " + where
			}
			if !slices.ContainsFunc(f.Evidence, func(e Evidence) bool { return e.Thread == t && e.Frame == i }) {
				f.Add(t, i, "It happened under %s", where)
			}
			break
		}
	}
}

// MaxPlumbing is how many frames of a library are looked through.
const MaxPlumbing = 64

// plumbing yields the library's frames from start on, up to the program's own or a signal's.
func plumbing(t *stack.Thread, start int) iter.Seq2[int, stack.Frame] {
	return func(yield func(int, stack.Frame) bool) {
		end, _ := t.Stack().OwnFrame(start)
		for i := start; i < min(end, start+MaxPlumbing); i++ {
			if !yield(i, t.Frame(i)) {
				return
			}
		}
	}
}

func plumbingNames(t *stack.Thread, start int) (functions []string) {
	for _, frame := range plumbing(t, start) {
		functions = append(functions, frame.Function)
	}
	return functions
}

// within finds the outermost of the library's frames from start on whose name contains one of some texts.
func within(t *stack.Thread, start int, texts ...string) (index int, found bool) {
	for i, frame := range plumbing(t, start) {
		if containsAny(frame.Function, texts) {
			index, found = i, true
		}
	}
	return index, found
}

// pattern compiles a regular expression when it is first needed, as most runs need none.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func containsAny(name string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// InOwnFrame gives " in" and the program's own frame from start on, or "" where the stack shows none.
func InOwnFrame(t *stack.Thread, start int) string {
	if own, found := t.Stack().OwnFrame(start); found {
		return " in " + Where(t.Frame(own))
	}
	return ""
}
