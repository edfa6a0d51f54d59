package python_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
)

// checkValues covers what a repr does not show: children, pages and watches.
func (b build) checkValues(t *testing.T, s *engine.Snapshot) {
	frame := func(function string) *engine.Frame { return inspect.Frame(t, s.Threads(), function) }
	classes, containers := frame("classes"), frame("containers")
	for expression, want := range map[string]string{
		"cart":      "owner='a' lines=[('tea', 450), ('rice', 320.5)] _Cart__pin=1234",
		"reordered": "lines=... _Cart__pin=1234 owner='again'",
		"opened":    "owner='c' ... extra=1",
		"replaced":  "only=2",
		"crowded":   "owner='e' ... a0=0 ... a39=39",
		"slotted":   "x=1 y=[2]",
		"both":      "x=3 z=4",
		"stack":     "[0]=1 [1]=2 .label='top'",
		"count":     "unit='kg'",
		"pair":      "[0]=1 [1]=2 [2]=3 .side='left'",
		"point":     "x=1 y='y'",
		"order":     "number=7 lines=[('tea', 450)] secret='hidden' note='for Zoë'",
		"error":     "args=('no', 3) ...code=403",
		"failed":    "args=(2, 'gone') ...errno=2 strerror='gone'...",
	} {
		inspect.Match(t, expression, inspect.Listed(classes.Evaluate(expression).Children(0, 100)), want)
	}
	for expression, want := range map[string]string{
		"many": "[4998]=4998 [4999]=4999", "table": "['k4999']=4999 ['k5000']=5000", "crowd": "[4998]=4998 [4999]=4999",
	} {
		inspect.Match(t, expression, inspect.Listed(containers.Evaluate(expression).Children(4998, 2)), want)
	}
	inspect.Evaluates(t, classes, map[string]string{
		"cart.lines[-1][0]": "'rice'", "cart.currency": "'EUR'", "cart.__pin": "1234", "Cart.currency": "'EUR'", " RATE ": "0.2",
		"cart.__class__.__name__": "'Cart'", "replaced.__dict__['only']": "2", "point.y": "'y'", "point[0]": "1", "colour.name": "'GREEN'",
		"module.OrderedDict": "<class 'collections.OrderedDict'>", "len": "<built-in function len>", "len(cart.lines)": "2", "stack.label[1]": "'o'",
		"cart.weight": "<weight is a property: only running code...>", "slotted.unset": "<the Slotted object stores no attribute 'unset'>",
		"nobody": "<name 'nobody' is not defined>", "cart.lines[2]": "<the index is out of range: the length is 2>",
		"cart + 1": "<a Python expression here has only...>", "cart.lines[": "<a Python expression...>", "cart[0]": "<the Cart object takes no subscript>",
	})
	inspect.Evaluates(t, containers, map[string]string{
		`keys["a"]`: "1", "keys[1, 2]": "2", "keys[3.5]": "3", "keys[b'k']": "4", "keys[None]": "5", "keys[Colour.RED]": "6", "holes[one[0]]": "'1'",
		"table['k69999']": "69999", "table['k5']": "<there is no key 'k5'>", "queue[69]": "999", "queue[-1]": "929", "ordered['a']": "1",
		"proxy['a']": "1", "ring[1][1][0]": "1", "members[0]": "<the set object takes no subscript>", "many": "[0, 1, ..., …] (100000 in all)",
	})
	inspect.Evaluates(t, frame("unrunnable"), map[string]string{
		"custom": "{'a': 1} (Custom)", "custom['a']": "<Custom has its own __getitem__...>", "gone": "<the local gone has no value here>",
	})
	inspect.Evaluates(t, frame("numbers").Styled(engine.Style{Hex: true}), map[string]string{"small": "0x2a", "wide": "-0x10000000000000000"})
	if whole, err := frame("texts").Evaluate("long").WholeText(); whole != strings.Repeat("x", 5000) {
		t.Errorf("the whole text has %d bytes: %v", len(whole), err)
	}
	total := frame(map[bool]string{true: "Cart.total", false: "total"}[b.minor >= 11])
	inspect.Match(t, "the parameters", inspect.Listed(total.Parameters()), "self=<...> discount=5 extras=('bag',) rounding=1 options={'gift': True}")
	inspect.Contains(t, inspect.Listed(total.Globals()), "RATE=0.2", "__name__='__main__'")
	if source, err := s.Source(total.Place); err != nil || !strings.Contains(strings.Split(string(source.Text), "\n")[total.Line-1], "lambda") {
		t.Errorf("the source of line %d: %v", total.Line, err)
	}
	locals := slices.DeleteFunc(classes.Locals(), func(v *engine.Variable) bool { return v.Type == "module" || v.Type == "function" })
	inspect.Contains(t, inspect.Expressions(t, classes, locals, 1), "cart.lines", "stack.label", "error.args")
	inspect.Contains(t, inspect.Expressions(t, containers, containers.Locals(), 1), "keys['a']", "keys[(1, 2)]", "queue[999]")
}

func TestNumPy(t *testing.T) { debian(t).testNumPy(t) }

func (b build) testNumPy(t *testing.T) {
	inspect.Evaluates(t, inspect.Frame(t, b.crash(t, "failures.py", "arrays").Threads(), "arrays"), map[string]string{
		"grid":    "array([[0, 1, 2], [3, 4, 5]], shape=(2, 3), dtype=int32)",
		"turned":  "array([[2, 5], [1, 4], [0, 3]], shape=(3, 2), dtype=int32)",
		"halves":  "array([0.1, -2.0], shape=(2,), dtype=float32)",
		"flags":   "array([True, False], shape=(2,), dtype=bool)",
		"swapped": "array([258], shape=(1,), dtype=uint16)",
		"words":   "array(['ab', 'ç'], shape=(2,), dtype='<U2')",
		"things":  "array([None, [1]], shape=(2,), dtype=object)",
		"long":    "array([0.0, 1.0, ..., …], shape=(1000000,), dtype=float64) (1000000 in all)",
		"single":  "array(1j, shape=(), dtype=complex128)",
		"scalar":  "-3", "grid[1, 2]": "5", "turned[0][1]": "5", "long[-1]": "999999.0", "grid.shape": "(2, 3)", "grid.dtype": "dtype('int32')",
		"dates[0]": "<elements of the dtype datetime64 are not read>",
	})
}
