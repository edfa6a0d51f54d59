package pretty_test

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

const noKey = "<...the map has no such key>"

func TestKeysAndDistantPages(t *testing.T) {
	for _, compiler := range []string{"g++", "clang++ -stdlib=libc++"} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			frame := inspect.Crashed(t, lab.Crash(t, "values/maps.cpp", compiler+" -g -std=c++17").Core, "main")
			inspect.Evaluates(t, frame, map[string]string{
				"rising[-100]": "0", "rising[4899]": "4999", "rising[4900]": noKey, "rising[0x100000005]": noKey, "rising[5.0]": "105", "rising['a']": "197",
				"falling[17]": "17", "falling[#4999]": "0", "odd_order[1239]": "1239", "odd_order[4001]": "4001", "odd_order[-1]": noKey,
				"twice[1200]": "2400", "twice.count(1200)": "2", "rising.count(7)": "1", "rising.contains(-101)": "false",
				`named["customer 4321"]`: "4321", `named["customer 43210"]`: noKey, `named["customer "]`: noKey, `named[""]`: noKey,
				"hashed[-7]": "93", "hashed[5000]": noKey, "odd_hash[77]": "77", `hashed_names["customer 9"]`: "9", `hashed_names["customer"]`: noKey,
				"list.back()": "4999", "list.count(4000)": "1", "bytes.count(255)": "2", "bytes.count(-1)": "0",
			})
			pagesAgree(t, frame.Evaluate("rising"))
			pagesAgree(t, frame.Evaluate("list"))
			if compiler != "g++" {
				return
			}
			// Only a descent or a hash gets past the damage, and a key that they miss may lie beyond it.
			const damaged = "<...0x... is not mapped>"
			inspect.Evaluates(t, frame, map[string]string{
				"cut[4500]": "4500", "cut[5000]": damaged, "cut[#1999]": "1999", "cut[#4500]": damaged, "cut_hashed[12]": "12", "cut_hashed[5000]": damaged,
			})
			if runtime.GOARCH == "amd64" {
				inspect.Evaluates(t, frame, map[string]string{`cut_names["customer 1234"]`: "1234"})
			}
			inspect.Match(t, "a long cycle", inspect.Listed(frame.Evaluate("cyclic").Children(2999, 9)), "[2999]=2999 [3000]=<...its links form a cycle>")
		})
	}
}

// pagesAgree reads the numbers up to 5000 by pages that overlap, and all at once.
func pagesAgree(t *testing.T, v *engine.Variable) {
	var readers sync.WaitGroup
	for _, start := range []int{4990, 0, 1000, 1024, 2040, 3000} {
		readers.Go(func() {
			page := v.Children(start, 1500)
			for i, child := range page {
				if child.Text != strconv.Itoa(start+i) || len(page) != min(1500, 5000-start) {
					t.Errorf("%s has %s at %d, in a page of %d", v.Name, inspect.Shown(child), start+i, len(page))
					return
				}
			}
		})
	}
	readers.Wait()
}

func TestRustKeysAndDistantPages(t *testing.T) {
	for _, compiler := range inspect.RustCompilers() {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			frame := inspect.Crashed(t, lab.Crash(t, "values/maps.rs", compiler+" -g --edition 2021").Core, "maps::inspect")
			inspect.Evaluates(t, frame, within("all", map[string]string{
				"sorted[-100]": "0", "sorted[2345]": "2445", "sorted[4900]": noKey, `named["customer 4321"]`: "21", `named["c"]`: noKey,
				`borrowed["ab"]`: "2", `borrowed["abc"]`: noKey, "set.contains(4999)": "true", "set.contains(5000)": "false", "set.back()": "4999",
				"hashed[200]": "1200", "hashed[456]": noKey, `hashed_names["customer 77"]`: "77", "hashed_set.count(-2500)": "1", "wrapped.len()": "2",
			}))
			pagesAgree(t, frame.Evaluate("all.sorted"))
			pagesAgree(t, frame.Evaluate("all.set"))
		})
	}
}

// BenchmarkLargeMap asks for a key and for pages of ten million entries.
func BenchmarkLargeMap(b *testing.B) {
	frame := inspect.Crashed(b, lab.Crash(b, "containers.cpp", "g++ -g -O1 -std=c++20", "large").Core, "main")
	for name, key := range map[string]string{"last-key": "9999999", "missing-key": "-1"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if v := frame.Evaluate("kept->squares[" + key + "]"); (v.Text == "") != strings.HasPrefix(key, "-") {
					b.Fatal(inspect.Shown(v))
				}
			}
		})
	}
	b.Run("last-page", func(b *testing.B) {
		for b.Loop() {
			frame.Evaluate("kept->squares").Children(9_999_900, 100)
		}
	})
	b.Run("page-before", func(b *testing.B) {
		v := frame.Evaluate("kept->squares")
		v.Children(9_999_900, 100)
		for b.Loop() {
			v.Children(9_999_800, 100)
		}
	})
}
