package stack_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

// known gives a variable's value now or on entry, or nil.
func known(frame *engine.Frame, name string) *engine.Variable {
	for _, v := range slices.Concat(frame.Parameters(), frame.Locals()) {
		if v.Name == name && v.Entry != nil {
			return v.Entry
		} else if v.Name == name && v.Unavailable == "" {
			return v
		}
	}
	return nil
}

func TestValuesFromTheCode(t *testing.T) {
	// With these options the compilers record no arguments of calls.
	for _, compiler := range []string{"gcc -O2 -gdwarf-4 -gstrict-dwarf", "clang -O2 -gdwarf-3", "clang -O2", "clang-22 -O2", gccARM64 + " -O2", clangARM64 + " -O2"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "stacks/lostargs.c", compiler+" -g")
			threads := inspect.Open(t, machineOf(compiler).Dump(t, exe), engine.Options{Executable: exe}).Threads()
			first := inspect.Frame(t, threads, "main").Evaluate("&first").Number
			for _, want := range []struct{ function, name, text string }{
				{"indirect", "small", "-9"},
				{"indirect", "n", first},
				{"pieces", "s", `"seven", length = 5}`},
				{"pushes", "local", "{77, 22}"},
				{"many", "f", "6"},
			} {
				v := known(inspect.Frame(t, threads, want.function), want.name)
				if want.name == "s" && strings.HasPrefix(compiler, clangARM64) { // It records only the first piece anywhere.
					want.text = `"seven", length = <optimised out>}`
				}
				if v == nil || v.Number != want.text && !strings.HasSuffix(v.Text, want.text) {
					t.Errorf("%s of %s is %+v, want %s", want.name, want.function, v, want.text)
				}
			}
			for function, name := range map[string]string{"from_memory": "weight", "after_change": "start"} {
				if v := known(inspect.Frame(t, threads, function), name); v != nil && v.Number != "4242" && v.Number != "22" {
					t.Errorf("%s of %s is taken from memory that has changed: %s", name, function, v.Text)
				}
			}
			last := inspect.Frame(t, threads, "main").Evaluate("&last").Number
			at := inspect.Frame(t, threads, "to_last").Evaluate("at")
			if at.Number != "" && at.Number != last && strings.HasPrefix(compiler, "clang") { // gcc's records speak of the first turn.
				t.Errorf("at is taken to be what the first turn had: %+v", at)
			}
			arguments := inspect.Frame(t, threads, "indirect").IncomingCall().Arguments
			if len(arguments) < 2 || arguments[1].Number != "-9" {
				t.Errorf("the call of indirect has the arguments %s", inspect.Listed(arguments))
			}
		})
	}
}

func TestProof(t *testing.T) {
	crashed := lab.Crash(t, "stacks/lostargs.c", "gcc -O2 -gdwarf-4 -gstrict-dwarf")
	threads := inspect.Open(t, crashed.Core, engine.Options{}).Threads()
	small, caller := known(inspect.Frame(t, threads, "indirect"), "small"), inspect.Frame(t, threads, "main")
	proof := small.Proof()
	if small.Origin != engine.CodeAnalysis || small.Caption() != "on entry, from the code" || len(proof) == 0 {
		t.Fatalf("small is %+v", small)
	}
	if proof[0].Frame != caller.Index || proof[0].Address == 0 || proof[0].Text != "mov $-0x9,%esi" {
		t.Errorf("its proof is %+v", proof)
	}
}
