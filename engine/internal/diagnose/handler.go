package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/debug/names"
	"cairn/engine/internal/stack"
	"cairn/engine/internal/values/variable"
)

// The words by which programs name the functions that end them, and those functions' parameters.
var (
	assertionWords = []string{"assert", "assertion", "exceptional", "verify", "invariant"}
	endingWords    = []string{"panic", "fatal", "die", "abort", "fail", "failed", "failure", "bug", "crash", "unreachable"}
	conditionWords = []string{"assertion", "cond", "condition", "estr", "exp", "expr", "expression", "predicate", "test"}
	messageWords   = []string{"fmt", "format", "message", "msg", "reason", "text", "what", "why"}
)

var nameWord = pattern(`[A-Z]?[a-z]+|[A-Z]+`)

// hasWord reports whether a name such as _serverAssertWithInfo or check_failed has one of some words.
func hasWord(name string, lists ...[]string) bool {
	words := nameWord().FindAllString(name, -1)
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(slices.Concat(lists...), strings.ToLower(word)) })
}

// ownHandler finds the program's own function for failed assertions or fatal errors. It is named as one, it was passed a text,
// and only others that are named so stand between it and the end.
func (c *Case) ownHandler(t *stack.Thread, start int) (w lastWords, found bool) {
	const most = 8
	first, _ := t.Stack().OwnFrame(start)
	for i := first; i < min(t.Len()-1, first+most) && t.Frame(i).Kind != stack.Signal; i++ {
		frame := t.Frame(i)
		name := names.Own(frame.Function)
		if frame.Language != "" || !hasWord(name, assertionWords, endingWords) && (name != "" || found) {
			break
		}
		if name == "" { // It is a static function in a stripped program.
			continue
		}
		if said, has := c.handlerWords(frame, hasWord(name, assertionWords)); has {
			said.handler, said.blamed = i, OwnFrame(t, i+1)
			if found && w.kind == Assertion { // The outer one may only add to it.
				said.kind, said.message, said.cause = w.kind, w.message, w.cause
			}
			w, found = said, true
		}
	}
	return w, found
}

// handlerWords reads the condition and the message that a handler was passed.
func (c *Case) handlerWords(f stack.Frame, asserts bool) (w lastWords, found bool) {
	parameters := f.Parameters()
	if len(parameters) == 0 {
		return c.strippedHandlerWords(f, asserts)
	}
	var condition, message string
	var others []string
	placed := false
	for i, p := range parameters {
		text := textOf(p)
		constant := c.constant(targetOf(p))
		switch {
		case text == "":
		case sourceName().MatchString(text):
			placed = true
		case i == len(parameters)-1 && f.IsVariadic():
			message, w.cause = formatted(i)(c, f)
		case hasWord(p.Name, conditionWords) && condition == "":
			condition = text
		case hasWord(p.Name, messageWords) && message == "":
			message, w.cause = text, constant
		case !strings.Contains(strings.ToLower(p.Name), "func"):
			others = append(others, text)
		}
	}
	if condition == "" && message == "" && len(others) == 1 && (placed || len(parameters) == 1 && !asserts) {
		message = others[0]
	}
	w.kind, w.message, w.cause = Abort, cmp.Or(condition, message), cmp.Or(condition, w.cause)
	if asserts || condition != "" {
		w.kind = Assertion
	}
	if condition != "" && message != "" {
		w.message += ": " + message
	}
	return w, w.message != ""
}

// strippedHandlerWords reads a handler with no debug information. It takes the first constant text, if a source file's name came with that
// or the handler's name leaves no doubt.
func (c *Case) strippedHandlerWords(f stack.Frame, asserts bool) (w lastWords, found bool) {
	const mostArguments = 5
	placed, at := false, -1
	if f.File != "" {
		return w, false
	}
	for position := range mostArguments {
		addr, _ := f.Argument(position)
		switch text := c.constant(arch.Addr(addr)); {
		case sourceName().MatchString(text):
			placed = true
		case text != "" && at < 0:
			at, w.message, w.cause = position, text, text
		}
		if placed && at >= 0 {
			break
		}
	}
	w.kind = Assertion
	if !asserts && at >= 0 {
		w.kind = Abort
		w.message, w.cause = formatted(at)(c, f)
	}
	return w, at >= 0 && (placed || at == 0 && hasWord(f.Function, []string{"panic", "fatal", "die"}))
}

var sourceName = pattern(`^\S+\.(c|cc|cpp|cxx|h|hh|hpp|inl|ipp)$`)

// asPassed gives a parameter's value on entry where that is known, as the function may have changed or lost it.
func asPassed(p variable.Variable) variable.Variable {
	if p.Entry != nil {
		return *p.Entry
	}
	return p
}

func textOf(p variable.Variable) string {
	p = asPassed(p)
	if p.WholeText == nil {
		return ""
	}
	text, _ := p.WholeText(MaxMessage)
	return text
}

func targetOf(p variable.Variable) arch.Addr {
	addr, _ := wordOf(p)
	return arch.Addr(addr)
}

func wordOf(p variable.Variable) (word uint64, known bool) {
	p = asPassed(p)
	if p.Target != 0 {
		return uint64(p.Target), true
	}
	if signed, err := strconv.ParseInt(p.Number, 10, 64); err == nil {
		return uint64(signed), true
	}
	word, err := strconv.ParseUint(p.Number, 10, 64)
	return word, err == nil
}
