package render_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"cairn/engine/internal/values/render"
	"cairn/engine/internal/values/variable"
	"cairn/testdata/inspect"
)

type (
	view = render.View[any]
	item = render.Item[any]
	pair struct{ key, value any }
	box  struct{ held any }
)

// describe is all that a language of numbers, strings, lists, dictionaries and one library type has to write.
func describe(v any, _ variable.Style, _ int) view {
	switch v := v.(type) {
	case int:
		return view{Shape: variable.Number, Number: strconv.Itoa(v)}
	case string:
		return view{Shape: variable.String, Len: uint64(len(v)), Read: func(limit uint64) ([]byte, bool, error) {
			return []byte(v[:min(uint64(len(v)), limit)]), uint64(len(v)) <= limit, nil
		}}
	case []any:
		return view{Shape: variable.Sequence, Len: uint64(len(v)), At: func(i uint64) item { return item{Value: v[i]} }}
	case []pair:
		return view{Shape: variable.Map, Len: uint64(len(v)), At: func(i uint64) item { return item{Key: &v[i].key, Value: v[i].value} }}
	case box:
		members := view{Shape: variable.Record, Len: 1, At: func(uint64) item { return item{Name: "held", Value: v.held} }}
		members.Formatted = func() view { return describe(v.held, variable.Style{}, 0) }
		return members
	}
	return view{Err: fmt.Errorf("%w: it is %v", variable.ErrCorrupt, v)}
}

func TestALanguageOnlyDescribesItsValues(t *testing.T) {
	long := strings.Repeat("x", 300)
	root := []pair{{"a.b]", []any{-255, nil}}, {16, box{[]any{7}}}, {"long", long}}
	for _, c := range []struct {
		style      variable.Style
		path, want string
	}{
		{path: "v", want: `{["a.b]"] = {-255, <corrupt>}, [16] = {7}, ["long"] = "xxx..."… (length 300)}`},
		{path: `v["a.b]"][ 0 ]`, want: "-255"},
		{path: `v["a.b]"][1][0]`, want: "it is uninitialised or corrupt: it is <nil>"},
		{path: `v["a.b]"][2]`, want: `["a.b]"] has no [2]`},
		{path: `v["a.b]"][-1]`, want: `["a.b]"] has no [-1]`},
		{path: "v[#1][0]", want: "7"},
		{path: "v[#-1]", want: "v has no [#-1]"},
		{path: "v.other", want: "v has no .other"},
		{style: variable.Style{Hex: true}, path: "v", want: `{["a.b]"] = {-0xff, <corrupt>}, [0x10] = {0x7}, ...`},
		{style: variable.Style{Hex: true}, path: "v[16][0]", want: "0x7"},
		{style: variable.Style{Raw: true}, path: "v[16]", want: "{held = {7}}"},
		{style: variable.Style{Raw: true}, path: "v[16].held[0]", want: "7"},
	} {
		scope := []variable.Variable{render.Printer[any]{Style: c.style, Read: describe}.Variable("v", root)}
		found, _ := variable.Follow(c.path, scope)
		inspect.Match(t, c.path, found.Text+found.Unavailable, c.want)
	}

	v := render.Printer[any]{Read: describe}.Variable("v", root)
	last := v.Parts.Page(nil, 2, 5)[0]
	whole, _ := last.WholeText(1000)
	if spelt := v.Parts.Spell("a + b", last.Step, last.Name); !v.Cut || whole != long || spelt != `(a + b)["long"]` {
		t.Errorf("cut is %v, the string has %d bytes, and it is spelt %s", v.Cut, len(whole), spelt)
	}
	for _, other := range []string{"", "w", "v + 1", "v[", "*v", "v..a", "v[0", ".v", "v w"} {
		if _, isPath := variable.Follow(other, []variable.Variable{v}); isPath {
			t.Errorf("%q is taken for a path", other)
		}
	}
}
