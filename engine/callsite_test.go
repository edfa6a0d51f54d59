package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// callsUpToMain gives the frames beneath main with their parameters, as "f[tail-call](n=1) g()".
func callsUpToMain(stack *engine.Stack) string {
	var calls []string
	for i := 0; i < stack.Len() && stack.Place(i).Function != "main"; i++ {
		frame, kind := stack.Frame(i), ""
		if frame.Kind != engine.Normal {
			kind = "[" + string(frame.Kind) + "]"
		}
		calls = append(calls, fmt.Sprintf("%s%s(%s)", frame.Function, kind, inspect.Listed(frame.Parameters())))
	}
	return strings.Join(calls, " ")
}

func TestSmallCrashIsToldInFull(t *testing.T) {
	t.Parallel()
	parse := inspect.Crashed(t, lab.Crash(t, "small.c", "gcc -g -O2").Core, "parse")
	inspect.Match(t, "frames", callsUpToMain(parse.Stack),
		"next_id[inlined](request=0x...) parse(request=0x... retries=3 budget=4096) dispatch[tail-call](request=0x... retries=3) serve(port=8080)")
	inspect.Evaluates(t, parse, map[string]string{"*request": `{id = 42, path = "/index.html", state = PARSING, next = 0x0}`, "total": "<...optimised out...>"})
	if origin := parse.Parameters()[1].Origin; origin != engine.EntryValue {
		t.Errorf("retries came from %s", origin)
	}
	incoming := parse.IncomingCall()
	inspect.Match(t, "the call of parse", fmt.Sprint(incoming.Caller, " ", incoming.Line, incoming.Tail, " ", inspect.Listed(incoming.Arguments)), "dispatch 23 true ...retries=3 budget=4096")
	var sites []string
	for _, site := range parse.Stack.Frame(3).CallSites() {
		sites = append(sites, fmt.Sprint(site.Callee, ":", site.Line, site.Active, " ", inspect.Listed(site.Arguments)))
	}
	inspect.Match(t, "serve's calls", strings.Join(sites, "; "), "note:28 false ; dispatch:29 true request=0x... retries=3")
}

func TestOptimisedCalls(t *testing.T) {
	t.Parallel()
	// clang records fewer arguments than gcc. Where it differs, its values are missing, never others.
	cases := []struct{ mode, gcc, clang string }{
		{"chain", "crash(given=41) second[tail-call](n=40) first[tail-call](n=20)", "crash(given=<optimised out...>) second[tail-call](n=<optimised out...>) first[tail-call](n=20)"},
		{"ambiguous", "crash(given=<optimised out, and the caller's call is not known to have come straight here>)", ""},
		{"relay", "crash(given=77) relay(n=77) inlined_relay[inlined](n=77) outer_relay(n=77)", "crash(given=77) relay(n=<optimised out: it was in rdi, ...>) inlined_relay[inlined](n=<...>) outer_relay(n=<...>)"},
		{"reentered", "ping(n=<optimised out, and tail calls may have entered the function again...>)", ""},
		{"indirect", "crash(given=64) indirect(function=0x... <crash>)", ""},
		{"vectors", "in_vectors(scale=1.5 ratio=0.25 four={1, 2, 3, 4})", ""},
	}
	for _, compiler := range []string{"gcc -gdwarf-5", "gcc -gdwarf-4", "clang -gdwarf-5", "clang -gdwarf-4"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			exe, gcc := lab.Build(t, "calls.c", compiler+" -O2"), strings.HasPrefix(compiler, "gcc")
			for _, c := range cases {
				want := c.gcc
				if !gcc && c.clang != "" {
					want = c.clang
				}
				inspect.Match(t, c.mode, callsUpToMain(inspect.Crashed(t, lab.Dump(t, exe, c.mode), "main").Stack), want)
			}
			pieces := inspect.Crashed(t, lab.Dump(t, exe, "pieces"), "in_pieces")
			inspect.Evaluates(t, pieces, map[string]string{"pair": "{kept = 8, lost = <optimised out>}", "pair.kept + 1": "9", "pair.lost": "<...optimised out...>", "&pair": "<...not in memory...>"})
			inspect.Evaluates(t, inspect.Crashed(t, lab.Dump(t, exe, "spared"), "spared"), map[string]string{"kept": "31"})
			if !gcc {
				n := inspect.Crashed(t, lab.Dump(t, exe, "relay"), "relay").Parameters()[0]
				inspect.Match(t, "n on entry", inspect.Shown(n.Entry), "77")
				return
			}
			inspect.Evaluates(t, pieces.Stack.Frame(0), map[string]string{"pointer": "&9", "*pointer": "9"})
			inspect.Evaluates(t, inspect.Crashed(t, lab.Dump(t, exe, "deep"), "rise"), map[string]string{"handed": "555"}) // Through 6,000 callers.
		})
	}
}

// clang's records name the register up to the jump, by when it holds main's 900.
func TestRegistersThatATailCallRestored(t *testing.T) {
	for _, compiler := range []string{"clang -O1", "clang -O2", "clang-22 -O2", "gcc -O2"} {
		threads := inspect.Open(t, lab.Crash(t, "stacks/restored.c", compiler+" -g").Core, engine.Options{}).Threads()
		for _, function := range []string{"deliver", "relay"} {
			v := inspect.Frame(t, threads, function).Parameters()[0]
			if v.Unavailable == "" && v.Number != "41" || v.Entry != nil && v.Entry.Number != "41" {
				t.Errorf("with %s, %s is %s, and on entry %+v", compiler, v.Name, v.Text, v.Entry)
			}
		}
	}
}
