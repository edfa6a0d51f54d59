package triage_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/app/report"
	"cairn/app/triage"
	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

var demoCore = lab.Source("../assets/demo/core.gz")

// reportOn gives the demo's report as another host would have written it on some day.
func reportOn(t testing.TB, host string, day int) string {
	s := inspect.Open(t, demoCore, engine.Options{})
	s.Origin = engine.Whence{Host: host, Path: "/var/crash/core", Time: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)}
	r, _ := report.New(s, report.Options{Thread: "all", Values: report.Parameters})
	var out bytes.Buffer
	if err := r.WriteJSON(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReportsMergeWithCores(t *testing.T) {
	dir, a, b, c := t.TempDir(), reportOn(t, "web-2", 7), reportOn(t, "web-1", 3), reportOn(t, `web\x1b`, 9)
	for name, text := range map[string]string{
		"joined":     a + "cairn: No file was found for x.\n" + b[:strings.Index(b, `"frames"`)] + b + `{"schema":1,"processes":[` + "\n " + a + ",\n " + b + "]}\n",
		"windows":    "\ufeff" + strings.ReplaceAll(c, "\n", "\r\n"),
		"compressed": a,
		"older":      strings.Replace(a, `"signature"`, `"other"`, 1),
		"package":    `{"name": "no report"}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	lab.Run(t, dir, "gzip", "compressed")
	result := triage.Run(t.Context(), []string{dir}, engine.Options{})
	if len(result.Groups) != 1 {
		t.Fatalf("%+v", result)
	}
	g := result.Groups[0]
	inspect.Match(t, "group", fmt.Sprint(len(g.Cores), g.Hosts, g.First.Day(), g.Last.Day(), " ", g.Crashes[0].Where()), `6 [web-1 web-2 web\x1b] 3 9 web-2:/var/crash/core`)
	inspect.Match(t, "problems", strings.Join(result.Problems, "\n"), "cannot read report 2 of ...joined: it is cut short...\n...older: it has no signature...")
	if groups := triage.Run(t.Context(), []string{demoCore, dir, lab.Source("golden/version1.cairn")}, engine.Options{}).Groups; len(groups) != 1 || len(groups[0].Cores) != 8 {
		t.Errorf("%+v", groups)
	}
}

func BenchmarkMerge(b *testing.B) {
	one := reportOn(b, "web-1", 1)
	for _, count := range []int{1000, 10_000} {
		path := filepath.Join(b.TempDir(), "reports.json")
		if err := os.WriteFile(path, bytes.Repeat([]byte(one), count), 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if groups := triage.Run(b.Context(), []string{path}, engine.Options{}).Groups; len(groups[0].Cores) != count {
					b.Fatal(len(groups[0].Cores))
				}
			}
		})
	}
}
