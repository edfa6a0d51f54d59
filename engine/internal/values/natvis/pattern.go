package natvis

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/debug/names"
)

// argument is a template's argument, or the whole type that is being matched.
type argument struct {
	spelt    string
	t        *dwarf.Type // Nil for a constant, and where only the name is known.
	constant dwarf.Entry
}

const anonymous = "{anonymous}"

var keywords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(class|struct|union|enum) +|\b__(ptr64|cdecl)\b`) })

// respell takes from a name what only one compiler writes.
func respell(name string) string {
	for _, spelling := range []string{"(anonymous namespace)", "`anonymous namespace'", "`anonymous-namespace'"} {
		name = strings.ReplaceAll(name, spelling, anonymous)
	}
	if strings.ContainsAny(name, " \t\n") {
		name = keywords().ReplaceAllString(strings.Join(strings.Fields(name), " "), "")
	}
	return strings.TrimPrefix(name, "::")
}

func ownName(name string) string { return strings.TrimSpace(names.Own(name)) }

// specificity is higher for a pattern that leaves less open.
func specificity(pattern string) (score int) {
	for _, part := range names.Split(pattern) {
		score += 16
		for _, inner := range names.Arguments(part) {
			score++
			if inner != "*" {
				score += specificity(inner)
			}
		}
	}
	return score
}

// matcher compares a pattern with a type, and keeps what each * stands for.
type matcher struct {
	captures []argument
	inline   []string // The inline namespaces around the type.
}

// match gives the values of $T1 and so on, if a type has a name that the pattern describes.
func match(pattern string, t *dwarf.Type) (captures []argument, matches bool) {
	m := matcher{inline: t.Entry.InlineNamespaces()}
	matches = m.argument(pattern, argument{spelt: respell(t.QualifiedName()), t: t})
	return m.captures, matches
}

func (m *matcher) argument(pattern string, a argument) bool {
	wanted, wantedConst, wantedSuffix := splitDeclarator(pattern)
	base, isConst, suffix := splitDeclarator(a.spelt)
	switch {
	case pattern == "*":
		m.captures = append(m.captures, a)
		return true
	case wanted == "" && strings.HasPrefix(wantedSuffix, "*"): // As in "const *" or "**".
		kept, fits := strings.CutSuffix(suffix, wantedSuffix[1:])
		m.captures = append(m.captures, argument{spelt: base + kept, t: pointee(a.t, wantedSuffix[1:])})
		return fits && (isConst || !wantedConst)
	case wantedConst != isConst || wantedSuffix != suffix:
		return false
	case a.constant.Valid() && numeral(wanted) == strconv.FormatUint(a.constant.Constant().Uint(), 10):
		return true
	case !strings.Contains(wanted, "*") && sameLeaf(wanted, base):
		return true
	}
	return m.scoped(names.Split(wanted), names.Split(base), pointee(a.t, suffix))
}

// pointee follows a type through as many pointers and references as a declarator has.
func pointee(t *dwarf.Type, declarator string) *dwarf.Type {
	for range strings.Count(declarator, "*") + min(strings.Count(declarator, "&"), 1) {
		if t != nil {
			t = t.Plain().Elem()
		}
	}
	return t
}

// scoped compares the parts of a qualified name. t is the type that the last part names, or nil.
func (m *matcher) scoped(wanted, parts []string, t *dwarf.Type) bool {
	for i, part := range parts {
		if len(wanted) == 0 {
			return false
		}
		stem := ownName(part)
		switch {
		case ownName(wanted[0]) == stem:
			if !m.arguments(names.Arguments(wanted[0]), argumentsOf(part, enclosing(t, len(parts)-1-i))) {
				return false
			}
			wanted = wanted[1:]
		case !slices.Contains(m.inline, stem) && !isVersion(stem):
			return false
		}
	}
	return len(wanted) == 0
}

// isVersion knows the namespaces that programmers do not write, also where the debug information does not mark them.
func isVersion(namespace string) bool {
	return slices.Contains([]string{anonymous, "__cxx11", "__1", "__2", "__ndk1", "_V2"}, namespace) ||
		strings.HasPrefix(namespace, "lts_") || strings.HasPrefix(namespace, "json_abi") || strings.HasPrefix(namespace, "debian")
}

// enclosing gives the class that lies some levels around a type, or nil.
func enclosing(t *dwarf.Type, levels int) *dwarf.Type {
	if t == nil || levels == 0 {
		return t
	}
	if outer := t.Plain().Entry.Declaration().Parent(); outer.IsType() {
		return enclosing(outer.AsType(), levels-1)
	}
	return nil
}

// argumentsOf joins the arguments in a name with their entries, of which gcc sometimes leaves some out.
func argumentsOf(part string, t *dwarf.Type) (all []argument) {
	for _, spelt := range names.Arguments(part) {
		all = append(all, argument{spelt: spelt})
	}
	if t == nil || len(t.Plain().TemplateArguments()) != len(all) {
		return all
	}
	for i, e := range t.Plain().TemplateArguments() {
		if e.Constant().Present() {
			all[i].constant = e
		} else if e.IsTypeArgument() {
			all[i].t = e.Type()
		}
	}
	return all
}

// arguments lets a last * stand for all that remain.
func (m *matcher) arguments(wanted []string, given []argument) bool {
	for i, pattern := range wanted {
		if pattern == "*" && i == len(wanted)-1 && (i < len(given) || i == 0) {
			m.captures = append(m.captures, given[i:]...)
			return true
		}
		if i == len(given) || !m.argument(pattern, given[i]) {
			return false
		}
	}
	return len(wanted) == len(given)
}

// splitDeclarator takes "char const *" apart.
func splitDeclarator(name string) (base string, isConst bool, suffix string) {
	base, isConst = strings.CutPrefix(strings.TrimSpace(name), "const ")
	for {
		trimmed := strings.TrimRight(base, "*& ")
		suffix = strings.ReplaceAll(base[len(trimmed):], " ", "") + suffix
		before, qualified := strings.CutSuffix(trimmed, "const")
		switch {
		case !qualified || !strings.ContainsAny(before[max(len(before)-1, 0):], " *>"):
			return trimmed, isConst, suffix
		case strings.HasSuffix(strings.TrimSpace(before), "*"):
			base, suffix = before, "const"+suffix
		default:
			base, isConst = before, true
		}
	}
}

// sameLeaf compares names that have no wildcard. Microsoft's __int64 is either of the types that have 64 bits here.
func sameLeaf(wanted, name string) bool {
	return numeral(wanted) == numeral(name) ||
		names.Same(strings.ReplaceAll(wanted, "__int64", "long long"), name) || names.Same(strings.ReplaceAll(wanted, "__int64", "long"), name)
}

// numeral writes a constant as Microsoft's compiler does.
func numeral(constant string) string {
	switch character, err := strconv.Unquote(constant); {
	case constant == "true":
		return "1"
	case constant == "false":
		return "0"
	case err == nil && len(character) == 1:
		return strconv.Itoa(int(character[0]))
	}
	return names.Numeral(constant)
}
