package engine_test

import (
	"slices"
	"testing"

	"cairn/engine"
	"cairn/testdata/lab"
)

// BenchmarkQuestions times what is asked of a crashed frame once it is shown: the first time, and in a later session with the cache that this left.
func BenchmarkQuestions(b *testing.B) {
	questions := []struct {
		name string
		ask  func(*testing.B, *engine.Snapshot, *engine.Frame)
	}{
		{"expression", func(_ *testing.B, _ *engine.Snapshot, f *engine.Frame) { f.Evaluate("*(long *)$sp@4") }},
		{"globals", func(_ *testing.B, _ *engine.Snapshot, f *engine.Frame) { f.Globals() }},
		{"library-global", func(_ *testing.B, _ *engine.Snapshot, f *engine.Frame) { f.Evaluate("main_arena.top") }},
		{"unknown-name", func(_ *testing.B, _ *engine.Snapshot, f *engine.Frame) { f.Evaluate("no_such_name") }},
		{"search-globals", func(b *testing.B, _ *engine.Snapshot, f *engine.Frame) { f.FindGlobals(b.Context(), "lock") }},
		{"search-memory", func(b *testing.B, s *engine.Snapshot, _ *engine.Frame) {
			_ = slices.Collect(s.SearchMemory(b.Context(), s.Arch.Encode(0x7f1234567890, s.Arch.WordSize)))
		}},
		{"disassembly", func(_ *testing.B, _ *engine.Snapshot, f *engine.Frame) { _, _ = f.Disassembly() }},
	}
	lab.EachCore(b, func(b *testing.B, core string) {
		for _, q := range questions {
			session := func(b *testing.B) {
				b.StopTimer()
				s, err := engine.Open(b.Context(), core, engine.Options{})
				if err != nil {
					b.Fatal(err)
				}
				stack := s.Threads()[0].Stack()
				frame := stack.Frame(stack.Focus())
				b.StartTimer()
				q.ask(b, s, frame)
				b.StopTimer()
				s.Close()
				b.StartTimer()
			}
			b.Run(q.name+"/first", func(b *testing.B) {
				for b.Loop() {
					b.Setenv("XDG_CACHE_HOME", b.TempDir())
					session(b)
				}
			})
			b.Run(q.name+"/again", func(b *testing.B) {
				b.Setenv("XDG_CACHE_HOME", b.TempDir())
				session(b)
				for b.Loop() {
					session(b)
				}
			})
		}
	})
}
