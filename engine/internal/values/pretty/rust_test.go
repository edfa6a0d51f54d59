package pretty_test

import (
	"testing"

	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var rustLibrary = map[string]string{
	"text": `"añ"`, "owned": `"owned"`, "letter": "'é'", "slice": "[7, 8]", "array": "[-1, 1]", "tuple": "(1, true)", "tuple.0": "1", "level": "High",
	"entries": `[Credit(5), Debit { amount: 7, memo: "rent" }, Void]`, "entries[1].memo": `"rent"`,
	"niche": "Some(9)", "none": "None", "result": `Err("bad")`, "wide": "Some(-1)",
	"ring": "[1, 2, 3]", "hashed": `{"bob": 100}`, `hashed["bob"]`: "100", "set": "[4]",
	"tree": "{0: 0, 1: 2, ...…} (500 in all)", "tree[499]": "998", "sorted": "['a', 'b']",
	"boxed": "Square { side: 2 }", "shape": "Square { side: 3 } (containers::Square)",
	"counted": "[1] (strong count 1)", "shared": "6 (strong count 2, locked)", "shared_text": `"both" (strong count 1)`,
	"cell": "0.5", "atomic": "12", "path": `"/tmp"`,
	"read": "3", "any": "Square { side: 4 } (strong count 1)", "many": "[1, 2] (strong count 1)", "units": "[(), ()]", "no_map": "{}", "no_tree": "{}",
	"boxed_text": `"box"`, "boxed_slice": "[9]", "cow": `Borrowed("cow")`, "nested": "Some(None)", "order": "Some(Less)",
	"os": `"os"`, "borrowed_path": `"/etc"`, "raw": "0x0", "unit_values": "{1: ()}",
}

func TestRust(t *testing.T) {
	for _, compiler := range append(inspect.RustCompilers(), "rustc -C symbol-mangling-version=v0") {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "containers.rs", compiler+" -g --edition 2021")
			frame := inspect.Crashed(t, lab.Dump(t, exe), "containers::inspect")
			inspect.Evaluates(t, frame, within("all", rustLibrary))
			inspect.Evaluates(t, frame, map[string]string{"number": "31", "*number as i8 - 32": "-1"})
			inspect.Match(t, "a type's name", frame.Evaluate("all.hashed").Type, "HashMap<String, u32>")
			survivesRandomBytes(t, exe, "containers::inspect")
		})
	}
}
