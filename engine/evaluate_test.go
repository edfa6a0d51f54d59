package engine_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestGlobalsLayoutsAndMemory(t *testing.T) {
	t.Parallel()
	s := inspect.Open(t, lab.Dump(t, lab.Build(t, "values.c", "gcc -g", lab.Source("values_hidden.c"))), engine.Options{})
	frame := inspect.Frame(t, s.Threads(), "inspect")

	t.Run("globals", func(t *testing.T) {
		inspect.Match(t, "of the file", inspect.Listed(frame.Globals()), `counter=18 motto="right first" per_thread=6`)
		inspect.Match(t, "by search", inspect.Listed(frame.FindGlobals(t.Context(), " PER_thr ")), "per_thread=6")
		inspect.Match(t, "of a library", inspect.Listed(frame.FindGlobals(t.Context(), "invocation_short")), `...program_invocation_short_name="values"...`)
	})

	t.Run("layouts", func(t *testing.T) {
		for text, want := range map[string]string{
			"struct node":  "node 16: id 0+4, (padding) 4+4, next 8+8",
			"wild":         "node 16: id 0+4, (padding) 4+4, next 8+8",
			"struct flags": "flags 9: low 0.0:3, negative 0.3:5, wide 1.0:60, on 8.4:1",
			"shape":        "shape 12: tag 0+1, (padding) 1+3,  4+4, >side 4+4, >radius 4+4, at 8+4, >x 8+2, >y 10+2",
			"*hidden":      "hidden 4: secret 0+4",
			"nobody":       "column 1, nobody: nothing has this name...",
		} {
			inspect.Match(t, text, layoutText(frame.Layout(text)), want)
		}
	})

	t.Run("memory", func(t *testing.T) {
		loop, endless := frame.Evaluate("loop").Address, frame.Evaluate("*endless").Address
		if found := slices.Collect(s.SearchMemory(t.Context(), binary.LittleEndian.AppendUint64(nil, uint64(loop)))); !slices.Contains(found, loop+8) || !slices.IsSorted(found) {
			t.Errorf("pointers to %v were found at %v", loop, found)
		}
		found := slices.Collect(s.SearchMemory(t.Context(), []byte(strings.Repeat("x", 4095))))
		inspect.Match(t, "overlapping matches", fmt.Sprint(found), fmt.Sprint([]engine.Addr{endless - 4090, endless - 4089}))
		inspect.Match(t, "a read across a gap", fmt.Sprint(s.ReadMemory(endless, make([]byte, 7))), fmt.Sprintf("memory at %v is not mapped", endless+6))
		inspect.Match(t, "the stack", s.Describe(loop), fmt.Sprint("stack of thread ", s.Crash.Thread.ID))
		inspect.Match(t, "a global", s.Describe(frame.Evaluate("counter").Address+2), "counter+0x2")
	})
}

func TestDeclaredGlobalsAreFoundByTheirSymbols(t *testing.T) {
	t.Parallel()
	library, namesake := lab.Build(t, "externs.c", "gcc -shared -fPIC -DLIBRARY"), lab.Build(t, "externs.c", "gcc -g -c -DNAMESAKE")
	var tasks []string
	options := engine.Options{Progress: func(p engine.Progress) { tasks = append(tasks, p.Task) }}
	s := inspect.Open(t, lab.Dump(t, lab.Build(t, "externs.c", "gcc -g", namesake, library)), options)
	frame := inspect.Frame(t, s.Threads(), "main")
	tasks = nil
	inspect.Evaluates(t, frame, map[string]string{"limits": "{low = 1, high = 42}", "level": "3"})
	inspect.Match(t, "the work that it took", fmt.Sprint(tasks), "[]")
	inspect.Match(t, "the unit", frame.Unit(), ".../externs.c")
}

func layoutText(layout engine.Layout, err error) string {
	if err != nil {
		return err.Error()
	}
	var fields []string
	for _, f := range layout.Fields {
		place := fmt.Sprintf("%d+%d", f.Offset, f.Size)
		if f.Bits > 0 {
			place = fmt.Sprintf("%d.%d:%d", f.Offset, f.BitOffset, f.Bits)
		}
		fields = append(fields, strings.Repeat(">", f.Depth)+f.Name+" "+place)
	}
	return fmt.Sprintf("%s %d: %s", layout.Name, layout.Size, strings.Join(fields, ", "))
}

func TestNamesMeanWhatTheProgramMeant(t *testing.T) {
	for _, compiler := range []string{"gcc -g -O1", "gcc -g -O1 -flto", "clang -g"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			part := func(flags string) string { return lab.Build(t, "values/lookup.c", compiler+" "+flags) }
			parts := []string{part("-c -DOTHER"), part("-c -DTHIRD"), "-Wl,--no-as-needed", part("-shared -fPIC -DLIBRARY=1")}
			exe := lab.Build(t, "values/lookup.c", compiler, append(parts, part("-shared -fPIC -DLIBRARY=2 -Dvisit=second"))...)
			threads := inspect.Open(t, lab.Dump(t, exe), engine.Options{}).Threads()
			inspect.Evaluates(t, threads[0].Stack().Frame(0), map[string]string{"requests": "42", "pool": "7"})
			if !strings.HasSuffix(compiler, "-flto") { // That drops the unused globals.
				inspect.Evaluates(t, threads[0].Stack().Frame(0), map[string]string{
					"cache": "42", "::cache": "42", "state": "42", "lock": "42", "step": "42", "total": "42", "sizeof(struct timeout)": "4",
				})
			}
			inspect.Evaluates(t, inspect.Frame(t, threads, "second"), map[string]string{"exported": "11"})
			main := inspect.Frame(t, threads, "main")
			inspect.Evaluates(t, main, map[string]string{"shadowed": "5", "stdout->_fileno": "1"})
			if !strings.HasSuffix(compiler, "-flto") {
				inspect.Evaluates(t, main, map[string]string{"twice": "<...each have a static of this name...>"})
			}
			if strings.HasPrefix(compiler, "gcc") {
				inspect.Evaluates(t, main, map[string]string{"lost": "<...optimised out>"})
			}
		})
	}
}
