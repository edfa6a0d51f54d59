// Package debuginfod fetches files by build ID from the servers in DEBUGINFOD_URLS.
// It shares the cache of elfutils' client, and follows the settings of debuginfod-client-config(7).
package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"cairn/engine/arch"
	"cairn/engine/internal/base/draft"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/memory"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/image/objfile"
)

// Kind is a kind of file, as the protocol names it.
type Kind string

// The kinds of file.
const (
	Executable Kind = "executable"
	DebugInfo  Kind = "debuginfo"
	Source     Kind = "source"
)

// File names a file on a server.
type File struct {
	BuildID string // In hexadecimal.
	Kind    Kind
	Path    string // Of a source file.
}

// ErrNotFound reports that no server has a file.
var ErrNotFound = errors.New("no server has it")

// leastProgress is how much must arrive within each DEBUGINFOD_TIMEOUT.
const leastProgress = 100 << 10

// Servers lists the URLs to ask. Those whose files must bear an IMA signature are left out, as Cairn cannot check one.
func Servers() (urls []string) {
	enforcing := false
	for word := range strings.FieldsSeq(os.Getenv("DEBUGINFOD_URLS")) {
		if policy, isPolicy := strings.CutPrefix(word, "ima:"); isPolicy {
			enforcing = policy == "enforcing"
		} else if !strings.Contains(word, "://") && !enforcing {
			urls = append(urls, "http://"+strings.TrimRight(word, "/"))
		} else if !enforcing {
			urls = append(urls, strings.TrimRight(word, "/"))
		}
	}
	return urls
}

// Redacted gives a server's URL without its password.
func Redacted(server string) string {
	if parsed, err := url.Parse(server); err == nil {
		return parsed.Redacted()
	}
	return "a server whose URL is malformed"
}

// Cached is where the cache keeps the file, whether or not it is there.
func (f File) Cached() string {
	paths := f.cachePaths()
	for _, path := range paths[1:] {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return path
		}
	}
	return paths[0]
}

// cachePaths gives the file's names in the cache. elfutils has had two ways to name a source; the later comes first.
func (f File) cachePaths() []string {
	name, source := filepath.Join(locate.CacheDir(), f.BuildID, string(f.Kind)), path.Clean(f.Path)
	if f.Kind != Source {
		return []string{name}
	}
	return []string{name + "-" + hashedName(source), name + strings.NewReplacer("/", "##", "#", "#_").Replace(source)}
}

// hashedName is how elfutils names a source since 0.192: the djb2 hash of its path, then the end of that path in plain characters.
func hashedName(source string) string {
	const longestEnd = 117
	signedChar := slices.ContainsFunc(arch.All, func(a *arch.Arch) bool { return a.Name == runtime.GOARCH && a.SignedChar })
	hash, plain := uint32(5381), []byte(source)
	for i, char := range plain {
		hash = hash*33 + uint32(char)
		if signedChar && char >= utf8.RuneSelf {
			hash -= 256
		}
		if char >= utf8.RuneSelf || !unicode.IsLetter(rune(char)) && !strings.ContainsRune("0123456789.-_", rune(char)) {
			plain[i] = '#'
		}
	}
	return fmt.Sprintf("%08x-%s", hash, plain[max(len(plain)-longestEnd, 0):])
}

func setting(text string, standard int64) int64 {
	if value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return value
	}
	return standard
}

// Fetch puts the file into the cache, whole and checked, unless it is there. It tells progress the bytes so far, and the total or -1.
func Fetch(ctx context.Context, file File, progress func(done, total int64)) error {
	if locate.CacheDir() == "" {
		return errors.New("there is no folder for the cache; set DEBUGINFOD_CACHE_PATH")
	}
	cached := file.Cached()
	if info, err := os.Stat(cached); err == nil && info.Size() == 0 && time.Since(info.ModTime()) < control("cache_miss_s", 600) {
		return ErrNotFound // An empty file records a miss.
	} else if err == nil && info.Size() > 0 && file.check(mapfile.Open(cached)) == nil {
		return nil
	}
	clean()
	if err := os.MkdirAll(filepath.Dir(cached), 0o700); err != nil {
		return err
	}
	var failure error
	for _, server := range Servers() {
		err := file.download(ctx, server, progress)
		for retries := setting(os.Getenv("DEBUGINFOD_RETRY_LIMIT"), 2); retries > 0 && isPassing(err) && ctx.Err() == nil; retries-- {
			err = file.download(ctx, server, progress)
		}
		if err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if !errors.Is(err, ErrNotFound) {
			failure = fmt.Errorf("%s: %w", Redacted(server), err)
		}
	}
	if failure == nil && len(Servers()) > 0 {
		_ = os.Remove(cached)
		_ = os.WriteFile(cached, nil, 0o600) // Without it the servers are only asked again.
	}
	return cmp.Or(failure, ErrNotFound)
}

// lasting marks a failure that would only recur.
type lasting struct{ error }

func isPassing(err error) bool {
	_, lasts := errors.AsType[lasting](err)
	return err != nil && !lasts && !errors.Is(err, ErrNotFound)
}

func (f File) download(ctx context.Context, server string, progress func(done, total int64)) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// deadline cancels the download after the seconds in a variable, unless it is put off.
	deadline := func(variable string, standard int64) (putOff, stop func()) {
		limit := time.Duration(setting(os.Getenv(variable), standard)) * time.Second
		if limit <= 0 {
			return func() {}, func() {}
		}
		timer := time.AfterFunc(limit, func() { cancel(lasting{fmt.Errorf("it was too slow for %s, %v", variable, limit)}) })
		return func() { timer.Reset(limit) }, func() { timer.Stop() }
	}
	_, stopWhole := deadline("DEBUGINFOD_MAXTIME", 0)
	defer stopWhole()
	putOff, stop := deadline("DEBUGINFOD_TIMEOUT", 90)
	defer stop()
	defer func() {
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
	}()
	maxSize := setting(os.Getenv("DEBUGINFOD_MAXSIZE"), 0)
	response, err := f.request(ctx, server, maxSize)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	out, err := draft.New(filepath.Dir(f.Cached()))
	if err != nil {
		return lasting{err}
	}
	defer out.Close()
	for buffer := make([]byte, leastProgress); ; putOff() {
		if maxSize > 0 && max(response.ContentLength, out.Size()) > maxSize {
			return lasting{fmt.Errorf("the file is larger than DEBUGINFOD_MAXSIZE, %s", memory.Size(maxSize))}
		}
		progress(out.Size(), response.ContentLength)
		n, err := io.CopyBuffer(out, io.LimitReader(response.Body, leastProgress), buffer)
		if err != nil {
			return err
		}
		if n == 0 {
			break
		}
	}
	contents, err := out.Contents()
	if err == nil {
		err = f.check(mapfile.Map(contents))
	}
	if err != nil {
		return lasting{err}
	}
	paths := f.cachePaths()
	if err := out.Commit(paths[0], true); err != nil {
		return err
	}
	for _, other := range paths[1:] {
		_ = os.Link(paths[0], other) // Only an older gdb would miss it.
	}
	return nil
}

func (f File) request(ctx context.Context, server string, maxSize int64) (*http.Response, error) {
	address := server + (&url.URL{Path: path.Join("/buildid", f.BuildID, string(f.Kind), path.Clean("/"+f.Path))}).EscapedPath()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, lasting{errors.Unwrap(err)}
	}
	request.Header.Set("User-Agent", "cairn")
	if maxSize > 0 {
		request.Header.Set("X-DEBUGINFOD-MAXSIZE", strconv.FormatInt(maxSize, 10))
	}
	headers, _ := os.ReadFile(os.Getenv("DEBUGINFOD_HEADERS_FILE"))
	for line := range strings.Lines(string(headers)) {
		if name, value, found := strings.Cut(line, ":"); found {
			request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if request.URL.Scheme == "file" { // Only then, so that no server can redirect to a file of ours.
		transport.RegisterProtocol("file", http.NewFileTransport(http.Dir("/")))
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, ErrNotFound
	}
	return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// check refuses a file that is not a whole ELF file of the build that was asked for.
func (f File) check(mapped *mapfile.File, err error) error {
	if err != nil {
		return err
	}
	defer mapped.Close()
	if f.Kind == Source {
		return nil
	}
	return mapfile.Guard(func() error {
		parsed, err := objfile.Parse("", mapped.Data)
		if err != nil {
			return fmt.Errorf("what it sent is of no use: %w", err)
		}
		defer parsed.Close()
		if id := parsed.BuildID(); id != f.BuildID {
			return fmt.Errorf("it sent a file whose build ID is %s", cmp.Or(id, "missing"))
		}
		if f.Kind == DebugInfo && len(parsed.Sections()) == 0 {
			return errors.New("it sent a file that is cut short")
		}
		return nil
	})
}
