// Package names takes apart, compares and shortens the qualified names of C++ and Rust.
package names

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

const (
	maxNesting = 128
	// maxDemangled is the logarithm of the longest demangled name: substitutions let a short symbol grow without bound.
	maxDemangled = 14
)

// Demangle gives the name that a symbol has in the source, without parameter types.
func Demangle(symbol string) string {
	name := demangle.Filter(symbol, demangle.NoParams, demangle.NoEnclosingParams, demangle.MaxLength(maxDemangled))
	return Short(strings.ReplaceAll(name, "[abi:cxx11]", ""))
}

// Identity is equal for the symbols of one function in the source: its clones, and the variants of a constructor.
func Identity(symbol string) string {
	if !IsMangled(symbol) {
		plain, _, _ := strings.Cut(symbol, ".")
		return plain
	}
	symbol, _, _ = strings.Cut(symbol, ".llvm.")
	if IsRust(symbol) { // Only the hash tells instances apart.
		return symbol
	}
	return demangle.Filter(symbol, demangle.NoClones, demangle.MaxLength(maxDemangled))
}

// IsRust tells Rust's symbols from C++'s. Its older scheme differs only by a hash at the end: 17h, sixteen digits and E.
func IsRust(symbol string) bool {
	const hash = len("17h0123456789abcdefE")
	symbol, _, _ = strings.Cut(symbol, ".llvm.")
	return strings.HasPrefix(symbol, "_R") || len(symbol) > hash && strings.HasPrefix(symbol[len(symbol)-hash:], "17h")
}

// IsMangled reports whether a symbol is spelt as C++ or Rust do.
func IsMangled(symbol string) bool {
	return strings.HasPrefix(symbol, "_Z") || strings.HasPrefix(symbol, "_R")
}

// Generic gives a qualified name without any of its template arguments.
func Generic(name string) string {
	parts := Split(name)
	for i, part := range parts {
		parts[i] = string(Stem([]byte(part)))
	}
	return Join(parts)
}

// RustTable is the stem of all the variables that describe Rust's virtual tables.
const RustTable = "{vtable}"

// Stem cuts the template arguments off a name that has no scope.
func Stem(name []byte) []byte {
	if bytes.HasSuffix(name, []byte(RustTable)) {
		return []byte(RustTable)
	}
	if i := bytes.IndexByte(name, '<'); i > 0 && !bytes.HasPrefix(name, []byte("operator")) {
		return name[:i]
	}
	return name
}

// Own gives a name without its scope and its template arguments.
func Own(name string) string {
	parts := Split(name)
	return string(Stem([]byte(parts[len(parts)-1])))
}

// Split cuts a name at each "::" that is not within brackets.
func Split(name string) (parts []string) {
	depth, start := 0, 0
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case c == '<' && !endsInOperator(name[:i]), c == '(', c == '[', c == '{':
			depth++
		case c == '>' && !endsInOperator(name[:i]) && !strings.HasSuffix(name[:i], "-"), c == ')', c == ']', c == '}':
			depth--
		case depth == 0 && strings.HasPrefix(name[i:], "::"):
			parts, start = append(parts, name[start:i]), i+2
			i++
		}
	}
	return append(parts, name[start:])
}

func endsInOperator(text string) bool {
	for range 2 {
		if n := len(text); n > 0 && strings.IndexByte("<>=", text[n-1]) >= 0 {
			text = text[:n-1]
		}
	}
	return strings.HasSuffix(text, "operator")
}

// Join undoes Split.
func Join(parts []string) string { return strings.Join(parts, "::") }

// Template gives a name with all template arguments left out: std::map::iterator.
func Template(name string) string {
	return rewrite(name, func(head string, _ []string) string { return head })
}

// Arguments lists the template arguments with which a name ends.
func Arguments(name string) []string {
	parts := Split(name)
	_, rest, isTemplate := strings.Cut(parts[len(parts)-1], "<")
	r := rewriter{rest, instance, true}
	if arguments := r.arguments(0); isTemplate && r.sound {
		return arguments
	}
	return nil
}

// Same reports whether two names are one, though gcc, clang and the demangler each spell template arguments their own way.
func Same(a, b string) bool { return a == b || canonical(a) == canonical(b) }

// Numeral takes the cast and the suffix off a template argument that is a whole number, and leaves any other as it is.
func Numeral(argument string) string {
	number := argument
	if cast, rest, closed := strings.Cut(argument, ")"); closed && strings.LastIndexByte(cast, '(') == 0 {
		number = rest
	}
	number = strings.TrimRight(number, "uUlL")
	if digits := strings.TrimPrefix(number, "-"); digits == "" || strings.Trim(digits, "0123456789") != "" {
		return argument
	}
	return number
}

func canonical(name string) string {
	return strings.ReplaceAll(rewrite(Short(name), func(head string, arguments []string) string {
		for i, argument := range arguments {
			arguments[i] = Numeral(argument)
		}
		return instance(head, arguments)
	}), " ", "")
}

func instance(head string, arguments []string) string {
	return head + "<" + strings.Join(arguments, ", ") + ">"
}

// rewrite replaces each template's name and arguments with what replace makes of them, innermost first.
// A name whose brackets do not match is left as it is.
func rewrite(name string, replace func(head string, arguments []string) string) string {
	if !strings.Contains(name, "<") {
		return name
	}
	r := rewriter{name, replace, true}
	if result := r.until("", 0); r.sound {
		return result
	}
	return name
}

type rewriter struct {
	rest    string
	replace func(string, []string) string
	sound   bool
}

// until rewrites up to one of the stops that is not within brackets.
func (r *rewriter) until(stops string, depth int) string {
	var out []byte
	for round := 0; r.rest != "" && r.sound; {
		c := r.rest[0]
		operator := (c == '<' || c == '>') && (endsInOperator(string(out[max(len(out)-10, 0):])) || bytes.HasSuffix(out, []byte("-")))
		if round == 0 && !operator && strings.IndexByte(stops, c) >= 0 {
			break
		}
		r.rest = r.rest[1:]
		switch {
		case c == '<' && !operator:
			start := bytes.LastIndexAny(out, " ,(*&[>") + 1
			out = append(out[:start], r.replace(string(out[start:]), r.arguments(depth+1))...)
			continue
		case c == '(':
			round++
		case c == ')':
			round--
		}
		out = append(out, c)
	}
	return strings.TrimSpace(string(out))
}

func (r *rewriter) arguments(depth int) (arguments []string) {
	for r.sound = depth < maxNesting; r.sound; {
		arguments = append(arguments, r.until(",>", depth))
		r.sound = r.sound && r.rest != ""
		if r.sound {
			end := r.rest[0]
			r.rest = r.rest[1:]
			if end == '>' {
				break
			}
		}
	}
	return slices.DeleteFunc(arguments, func(argument string) bool { return argument == "" })
}

// TypeOfInfo gives the type whose mangled name a std::type_info has, or "". gcc puts a * before the name of one that is private to a unit.
func TypeOfInfo(mangled string) string {
	if name, demangled := strings.CutPrefix(Demangle("_ZTS"+strings.TrimPrefix(mangled, "*")), "typeinfo name for "); demangled {
		return name
	}
	return ""
}

// ClassOfTable gives the class that the symbol of a virtual table belongs to.
func ClassOfTable(symbol string) string { return strings.TrimPrefix(Demangle(symbol), "vtable for ") }
