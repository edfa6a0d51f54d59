package python_test

import (
	"io"
	"testing"

	"cairn/app/report"
	"cairn/engine"
	"cairn/testdata/lab"
)

// BenchmarkService reports on 200 threads and 500 tasks.
func BenchmarkService(b *testing.B) {
	core := lab.Dump(b, "/usr/bin/python3", lab.Source("python/service.py"))
	for _, values := range []report.Values{report.NoValues, report.AllValues} {
		b.Run(string(values), func(b *testing.B) {
			for b.Loop() {
				s, err := engine.Open(b.Context(), core, engine.Options{})
				if err != nil {
					b.Fatal(err)
				}
				r, _ := report.New(s, report.Options{Thread: "all", Values: values, Depth: 1})
				if err := r.WriteText(io.Discard); err != nil {
					b.Fatal(err)
				}
				s.Close()
			}
		})
	}
}
