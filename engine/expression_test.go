package engine_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func editingFrame(t *testing.T) *engine.Frame {
	return inspect.Crashed(t, lab.Crash(t, "values/editing.cpp", "g++ -g").Core, "Cart::total")
}

func TestSuffixesCompletionsAndCorrections(t *testing.T) {
	t.Parallel()
	frame := editingFrame(t)
	inspect.Evaluates(t, frame, map[string]string{
		"tax,x": "0x14", "prices , 2": "{5, 6}", "prices,3,x": "{0x5, 0x6, 0x7}", "items,1": `{{name = "tea", cents = 450}, …} (2 in all)`,
		"stock,1": `{["rice"] = 3, …} (2 in all)`, "tax,2": "<a count after a comma needs...>", "tax,q": "<column 4, ,: only a format...>",
		"items.size() - 1": "1", "items.back().cents": "320", "items.capacity()": "<column 7, capacity: ...containers have size()...>",
	})
	for typed, want := range map[string]string{
		"ta": "0 tax", "1 + it": "4 items", "items[0].": "9 name cents", "owner->CEN": "7 cents", "stock.co": "6 count( contains(",
		"this->s": "6 stock items", "limi": "0 limit", "1.": "2",
	} {
		start, completions := frame.Complete(typed)
		got := fmt.Sprint(start)
		for _, c := range completions {
			got += " " + c.Name
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s is completed by %q, want %q", typed, got, want)
		}
	}
	for typed, want := range map[string]string{
		"txa + 1": "tax + 1", "itesm[0].cents": "items[0].cents", "items[1].cnets,x": "items[1].cents,x", "items.sise()": "items.size()",
		"owner->getCents()": "owner->cents", "nothing_like_it": "", "tax": "",
	} {
		if got := frame.Evaluate(typed).Correction(); got != want {
			t.Errorf("%s is corrected to %q, want %q", typed, got, want)
		}
	}
	entry := frame.Evaluate("stock").Children(1, 1)[0]
	inspect.Match(t, "an entry's expressions", entry.Expression()+" "+entry.KeylessExpression(), `stock["tea"] stock[#1]`)
	inspect.Match(t, "a smart pointer's target", frame.Evaluate("owner").Pointee().Text, `{name = "ada", cents = 1}`)
}

func TestDefinitions(t *testing.T) {
	t.Parallel()
	frame := editingFrame(t)
	for _, c := range []struct {
		chain      string
		from, want int
	}{
		{"tax", 34, 28}, {"limit", 34, 15}, {"items", 34, 17}, {"items[0].cents", 34, 11}, {"owner->name", 34, 10}, {"Item", 34, 9},
		{"fee", 34, 23}, {"this->count", 34, 25}, {"count", 34, 25}, {"i", 31, 30}, {"i", 34, 33}, {"owner->doubled", 34, 12},
	} {
		place := frame.Definition(c.chain, c.from)
		if place == nil || filepath.Base(place.File) != "editing.cpp" || place.Line != c.want {
			t.Errorf("%s on line %d is defined at %+v, want line %d", c.chain, c.from, place, c.want)
		}
	}
	if frame.Means("i", 31) || !frame.Means("i", 33) || !frame.Means("tax", 31) || !frame.Means("limit", 31) {
		t.Error("the first loop's i is taken for the second's, or a name for another")
	}
}
