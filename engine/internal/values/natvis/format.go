package natvis

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/eval"
	"cairn/engine/internal/values/pretty"
	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

// format is the specifiers after an expression's comma.
type format struct {
	count     string // An expression: how many elements lie behind a pointer.
	element   string // An expression: the one element to show.
	view      string
	style     string // One of styles, or "".
	raw       bool
	noAddress bool
	noDerived bool
	bare      bool // A character or an enumerator is only its number.
}

// Specifiers that begin with another come before it.
var (
	styles = []string{
		"bstr", "env", "s32b", "s32", "s8b", "s8", "sub", "su", "sb", "s",
		"xb", "Xb", "hb", "Hb", "x", "X", "h", "H", "bb", "b", "ob", "o", "d", "i", "u", "c", "e", "f", "g",
	}
	flags = []string{"nvo", "na", "nd", "nr", "!", "en", "hr", "hv", "wc", "wm"}
)

// cutFormat takes the specifiers off an expression. What is no specifier stays, for the evaluator to refuse.
func cutFormat(text string) (expression string, f format) {
	for depth, i := 0, len(text)-1; i > 0; i-- {
		switch text[i] {
		case ')', ']':
			depth++
		case '(', '[':
			depth--
		case ',':
			if more, known := f.with(text[i+1:]); depth == 0 && known {
				text, f = text[:i], more
			} else if depth == 0 {
				return text, f
			}
		}
	}
	return text, f
}

func (f format) with(specifiers string) (_ format, known bool) {
	rest := strings.TrimSpace(specifiers)
	if rest == "" {
		return f, false
	}
	for rest != "" {
		begins := func(word string) bool { return strings.HasPrefix(rest, word) }
		flag, style, size := slices.IndexFunc(flags, begins), slices.IndexFunc(styles, begins), 0
		switch {
		case begins("["):
			f.count, size = bracketed(rest, 0)
		case begins("view("):
			f.view, size = bracketed(rest, len("view"))
		case begins("expand("):
			f.element, size = bracketed(rest, len("expand"))
		case begins("0x"):
			size = len(rest) - len(strings.TrimLeft(rest[2:], "0123456789abcdefABCDEF"))
			f.count = rest[:size]
		case rest[0] >= '0' && rest[0] <= '9':
			size = len(rest) - len(strings.TrimLeft(rest, "0123456789"))
			f.count = rest[:size]
		case flag >= 0 && !begins("env"):
			size = len(flags[flag])
			f.raw, f.noAddress = f.raw || begins("!"), f.noAddress || begins("na")
			f.noDerived, f.bare = f.noDerived || begins("nd"), f.bare || begins("nvo")
		case style >= 0:
			f.style, size = styles[style], len(styles[style])
		}
		if size == 0 {
			return f, false
		}
		rest = strings.TrimSpace(rest[size:])
	}
	return f, true
}

// bracketed gives what is within the brackets that open at an offset, and where they end, or zero.
func bracketed(text string, open int) (inner string, end int) {
	whole := eval.Bracketed(text[open:], "([", ")]")
	if whole == "" {
		return "", 0
	}
	return strings.TrimSpace(whole[1 : len(whole)-1]), open + len(whole)
}

// Watch evaluates an expression that may end in natvis's specifiers, such as items,view(simple).
func Watch(text string, c *value.Context, in eval.Scope) value.Value {
	return formatted(text, func(expression string) value.Value { return eval.Evaluate(expression, c, in) })
}

// value evaluates an expression with its format.
func (s *scope) value(text string) value.Value { return formatted(text, s.evaluate) }

func formatted(text string, evaluate func(string) value.Value) value.Value {
	expression, f := cutFormat(text)
	if f.element != "" {
		expression = "(" + expression + ")[" + f.element + "]"
	}
	v, count := evaluate(expression), int64(-1)
	if f.count != "" && !eval.IsFault(v.Err) {
		var err error
		count, err = size(evaluate(f.count))
		if eval.IsFault(err) || v.Err == nil {
			v.Err = err
		}
	}
	return f.apply(v, count)
}

// size reads a count of elements.
func size(v value.Value) (int64, error) {
	n, err := integer(v)
	if err == nil && (n < 0 || n > pretty.MaxElements) {
		return 0, fmt.Errorf("%w: it claims %d elements", variable.ErrCorrupt, n)
	}
	return n, err
}

// apply gives a value the view that the format asks for. A negative count is none.
func (f format) apply(v value.Value, count int64) value.Value {
	if f == (format{}) || v.Err != nil {
		return v
	}
	v = v.Referent()
	t := v.Type.Plain()
	isSequence := t.Kind == dwarf.Pointer || t.Kind == dwarf.Array
	if isSequence && (f.isString() || count >= 0) {
		return f.sequence(v, count)
	}
	if t.Kind == dwarf.Pointer && f.followsPointers() && !pretty.IsText(t.Elem()) && t.Elem().Plain().Kind != dwarf.Void {
		if pointee := v.Deref(); pointee.Err == nil && f.noDerived {
			v = pointee
		} else if pointee.Err == nil {
			v = pointee.Actual()
		}
	}
	v.As = f.show
	return v
}

func (f format) isString() bool {
	return strings.HasPrefix(f.style, "s") || f.style == "bstr" || f.style == "env"
}

func (f format) followsPointers() bool { return f.noAddress || f.noDerived || f.view != "" }

// sequence shows what lies behind a pointer as a string, or as an array.
func (f format) sequence(v value.Value, count int64) value.Value {
	elem, terminated := v.Type.Plain().Elem(), count < 0
	if terminated && v.Type.Plain().Kind == dwarf.Array && v.Type.Plain().Dimension().Count > 1 {
		count = int64(v.Type.Plain().Dimension().Count)
	}
	width := elem.Size()
	switch {
	case !f.isString() && !pretty.IsText(elem):
		v.As = func(v value.Value) pretty.View { return f.forItems(pretty.Array(eval.Decayed(v), uint64(count))) }
		return v
	case strings.HasPrefix(f.style, "s32"):
		width = 4
	case strings.HasPrefix(f.style, "su"), f.style == "bstr":
		width = min(max(width&^3, 2), 4) // wchar_t has 32 bits here.
	case f.isString():
		width = 1
	}
	v.As = func(v value.Value) pretty.View {
		first := v
		if v.Type.Plain().Kind == dwarf.Pointer {
			first = v.Deref()
		}
		view := pretty.String(first, uint64(count), width, terminated)
		if strings.HasSuffix(f.style, "b") && view.Err == nil {
			view.Describe = func(_ variable.Style, depth int) (string, bool) { return unquoted(view, depth) }
		}
		return view
	}
	return v
}

// nothing stands for an empty text, which a view cannot have. A display string leaves it out.
const nothing = `""`

func unquoted(view pretty.View, depth int) (text string, cut bool) {
	quoted, cut, err := render.Quote(view.Read, view.Len, render.StringLimit(depth))
	if err != nil {
		return "<unavailable>", false
	}
	literal, _ := strconv.QuotedPrefix(quoted)
	text, _ = strconv.Unquote(literal)
	return cmp.Or(text+quoted[len(literal):], nothing), cut
}

// show is the view of a value in this format.
func (f format) show(v value.Value) pretty.View {
	if text, isNumber := f.number(v); isNumber {
		return pretty.View{Text: text}
	}
	if set := setOf(v); set != nil && !f.raw {
		if view, fits := set.visualize(v, f.view); fits {
			return f.forItems(view)
		}
	}
	return f.forItems(pretty.Native(v, f.raw))
}

func setOf(v value.Value) *Set {
	if r, nested := v.Visualizer.(*run); nested {
		return r.Set
	}
	set, _ := v.Visualizer.(*Set)
	return set
}

// forItems hands a format of numbers, or the raw one, on to a view's parts.
func (f format) forItems(view pretty.View) pretty.View {
	inherited := format{style: f.style, raw: f.raw}
	if inherited == (format{}) {
		return view
	}
	if view.Shape == variable.Wrapper {
		view.Inner = inherited.apply(view.Inner, -1)
	}
	return mapItems(view, func(item pretty.Item) pretty.Item {
		item.Value = inherited.apply(item.Value, -1)
		return item
	})
}

// number writes a scalar. As in Visual Studio, any base but ten shows all of the type's digits.
func (f format) number(v value.Value) (text string, isNumber bool) {
	t := v.Type.Plain()
	bits, err := v.Bits()
	if t.Kind < dwarf.Bool || t.Kind > dwarf.Pointer || t.Kind == dwarf.Complex || err != nil {
		return "", false
	}
	width := 8 * int(min(t.Size(), 16))
	if t.Kind == dwarf.Float {
		if x := t.Format.Decode(bits); x != nil && (f.style == "e" || f.style == "f" || f.style == "g") {
			nearest, _ := x.Float64()
			return strconv.FormatFloat(nearest, f.style[0], 6, 64), true
		}
		return "", false
	}
	n, prefix := bits.Int(width, false), ""
	style, unprefixed := strings.CutSuffix(f.style, "b")
	switch {
	case style == "x", style == "h":
		prefix, text = "0x", fmt.Sprintf("%0*x", width/4, n)
	case style == "X", style == "H":
		prefix, text = "0x", fmt.Sprintf("%0*X", width/4, n)
	case style == "o":
		prefix, text = "0", fmt.Sprintf("%0*o", (width+2)/3, n)
	case f.style == "b", f.style == "bb":
		prefix, text, unprefixed = "0b", fmt.Sprintf("%0*b", width, n), f.style == "bb"
	case style == "c" && !f.bare:
		text = n.String() + " " + strconv.QuoteRuneToGraphic(rune(bits.Low))
	case style == "u":
		text = n.String()
	case style == "d", style == "i", f.bare:
		text = bits.Int(width, t.Signed).String()
	default:
		return "", false
	}
	if unprefixed {
		return text, true
	}
	return prefix + text, true
}
