package debuginfod_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// use makes the given servers the only ones, with an empty cache, and gives that.
func use(t *testing.T, urls ...string) string {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "DEBUGINFOD_") {
			t.Setenv(name, "")
		}
	}
	cache := t.TempDir()
	t.Setenv("DEBUGINFOD_CACHE_PATH", cache)
	t.Setenv("DEBUGINFOD_URLS", strings.Join(urls, " "))
	return cache
}

// onLoopback starts elfutils' server on a folder, and waits until it has read it.
func onLoopback(t *testing.T, dir string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()
	use(t)
	server := exec.Command("debuginfod", "-d", ":memory:", "-p", fmt.Sprint(port), "-F", dir)
	server.Env = append(os.Environ(), "LD_PRELOAD="+lab.Build(t, "debuginfod/loopback.c", "gcc -shared -fPIC"))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	url := fmt.Sprint("http://127.0.0.1:", port)
	files, _ := filepath.Glob(dir + "/*")
	for _, file := range files {
		_, notes, _ := strings.Cut(lab.Run(t, "", "eu-readelf", "-n", file), "Build ID: ")
		kind := map[bool]string{false: "/debuginfo", true: "/executable"}[filepath.Base(file) == "binary"]
		lab.Eventually(t, "debuginfod serves "+file, func() bool {
			response, err := http.Get(url + "/buildid/" + strings.Fields(notes)[0] + kind)
			if err != nil {
				return false
			}
			defer response.Body.Close()
			return response.StatusCode == http.StatusOK
		})
	}
	return url
}

// shipped builds the ledger as a distribution does, with dwz, and crashes it. Only the folder that it gives has its debug files.
func shipped(t *testing.T) (exe, core, served string) {
	exe, served = inspect.BuildLedger(t, "gcc -g"), t.TempDir()
	lab.Run(t, served, "sh", "-ec", `objcopy --only-keep-debug "$0" debug; cp debug twin; dwz -m shared -M /nowhere/shared debug twin; rm twin; strip "$0"; cp "$0" binary`, exe)
	return exe, lab.Dump(t, exe), served
}

func TestRealServer(t *testing.T) {
	exe, core, served := shipped(t)
	url := onLoopback(t, served)
	_ = os.Remove(exe)
	cache := use(t, url+"/")
	if s := inspect.Open(t, core, engine.Options{}); !strings.Contains(s.Advice(), "--debuginfod") {
		t.Errorf("without consent: %s, advised %q", inspect.Crash(s), s.Advice())
	}
	if asked, _ := os.ReadDir(cache); len(asked) > 0 {
		t.Fatalf("asked without consent: %v", asked)
	}
	s := inspect.Open(t, core, engine.Options{Debuginfod: true})
	if inspect.Contains(t, inspect.Crash(s), inspect.Ledger); len(s.Problems()) > 0 {
		t.Error(s.Problems())
	}
	place := s.Threads()[0].Stack().Place(0)
	if err := s.DownloadSource(t.Context(), place); err != nil {
		t.Error(err)
	}
	// elfutils' client finds the same files, with no server to ask.
	t.Setenv("DEBUGINFOD_URLS", "file:///nowhere")
	inspect.Contains(t, lab.Run(t, "", "debuginfod-find", "debuginfo", place.Module.BuildID), cache)
	inspect.Contains(t, inspect.Crash(inspect.Open(t, core, engine.Options{})), inspect.Ledger)
}

func TestSourceFromAServer(t *testing.T) {
	exe := inspect.BuildLedger(t, "clang -g -fdebug-prefix-map="+lab.Source("files")+"=/no/c++#")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/source/no/c++#/ledger.c") {
			http.ServeFile(w, r, lab.Source("files/ledger.c"))
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	use(t, server.URL)
	s := inspect.Open(t, lab.Dump(t, exe), engine.Options{Debuginfod: true})
	if source, err := s.Source(s.Threads()[0].Stack().Place(0)); err != nil || source.Differs != "" || !strings.Contains(string(source.Text), "parent_id") {
		t.Errorf("got %+v, %v", source, err)
	}
}

func TestBadServers(t *testing.T) {
	exe := inspect.BuildLedger(t, "gcc -g")
	right, _ := os.ReadFile(exe)
	wrong, _ := os.ReadFile(inspect.BuildLedger(t, "gcc -g -O1"))
	lab.Run(t, "", "strip", exe)
	core := lab.Dump(t, exe)
	id := inspect.Module(t, inspect.Open(t, core, engine.Options{}), "ledger").BuildID
	var requests atomic.Int64
	serve := func(answer http.HandlerFunc) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.URL.Path, id) {
				http.NotFound(w, r)
				return
			}
			requests.Add(1)
			answer(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(right)))
		_, _ = w.Write(right[:len(right)/2])
		w.(http.Flusher).Flush()
	}
	good := serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(right) })
	stalling := serve(func(w http.ResponseWriter, r *http.Request) { half(w, r); <-r.Context().Done() })
	failing := serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	noFiles := func(cache string) {
		t.Helper()
		if left, _ := filepath.Glob(filepath.Join(cache, id, "*")); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
	for want, bad := range map[string]struct {
		url, setting string
		requests     int64
	}{
		"it answered 503":    {failing, "DEBUGINFOD_RETRY_LIMIT", 2},
		"unexpected EOF":     {serve(half), "", 3},
		"DEBUGINFOD_TIMEOUT": {stalling, "DEBUGINFOD_TIMEOUT", 1},
		"DEBUGINFOD_MAXTIME": {stalling, "DEBUGINFOD_MAXTIME", 1},
		"DEBUGINFOD_MAXSIZE": {good, "DEBUGINFOD_MAXSIZE", 1},
		"whose build ID is":  {serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(wrong) }), "", 1},
		"is cut short":       {serve(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(right[:len(right)/2]) }), "", 1},
	} {
		cache := use(t, strings.Replace(bad.url, "//", "//me:secret@", 1))
		if requests.Store(0); bad.setting != "" {
			t.Setenv(bad.setting, "1")
		}
		problems := inspect.Open(t, core, engine.Options{Debuginfod: true}).Problems()
		if inspect.Contains(t, problems, "for ledger could not be downloaded", want); requests.Load() != bad.requests || strings.Contains(fmt.Sprint(problems), "secret") {
			t.Errorf("%s: %d requests, %q", want, requests.Load(), problems)
		}
		noFiles(cache)
	}

	cache := use(t, stalling)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := inspect.Open(t, core, engine.Options{Progress: func(p engine.Progress) {
		if strings.HasPrefix(p.Task, "Downloading") && p.Total > 0 {
			cancel()
		}
	}})
	s.Threads()[0].Stack()
	if err := s.Download(ctx, func() { t.Error("something arrived") }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	noFiles(cache)

	cache = use(t, serve(http.NotFound))
	for _, step := range []struct {
		remembered string
		requests   int64
	}{{"600", 1}, {"600", 0}, {"0", 1}} {
		_ = os.WriteFile(filepath.Join(cache, "cache_miss_s"), []byte(step.remembered), 0o600)
		requests.Store(0)
		searched := inspect.Module(t, inspect.Open(t, core, engine.Options{Debuginfod: true}), "ledger").Searched()
		if inspect.Contains(t, searched, "no server has it"); requests.Load() != step.requests {
			t.Errorf("%+v: %d requests", step, requests.Load())
		}
	}

	use(t, failing, "ima:enforcing", stalling, "ima:ignore", good)
	inspect.Contains(t, inspect.Crash(inspect.Open(t, core, engine.Options{Debuginfod: true})), inspect.Ledger)
}
