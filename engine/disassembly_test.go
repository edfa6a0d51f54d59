package engine_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestDisassemblyCutsCodeAsObjdumpDoes(t *testing.T) {
	t.Parallel()
	for _, machine := range lab.Machines {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			exe := lab.Build(t, "failures.c", machine.Compiler+" -g -O1")
			frame := inspect.Frame(t, inspect.Open(t, machine.Dump(t, exe, "abort"), engine.Options{Executable: exe}).Threads(), "give_up")
			objdump := strings.TrimSuffix(strings.Fields(machine.Compiler)[0], "gcc") + "objdump"
			var want []string
			for _, line := range regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t`).FindAllStringSubmatch(lab.Run(t, "", objdump, "--disassemble=give_up", "--no-show-raw-insn", exe), -1) {
				want = append(want, "0x"+line[1])
			}
			code, err := frame.Disassembly()
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, in := range code {
				got = append(got, (in.Address - frame.PC + frame.Offset()).String())
			}
			if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) { // objdump goes on through the padding.
				t.Errorf("instructions at %v, want %v", got, want)
			}
			current := code[slices.IndexFunc(code, func(in engine.Instruction) bool { return in.Current })]
			if machine.Name == "ppc64le" { // A call within a module goes to the function's local entry point.
				inspect.Match(t, "the call in progress", current.Names, "abort+0x8")
			} else if machine.Name != "arm" { // Thumb code is shown as bytes.
				inspect.Match(t, "the call in progress", fmt.Sprint(current.Names, " ", current.Line), fmt.Sprint("abort ", frame.Line))
			}
		})
	}
}
