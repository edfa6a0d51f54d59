package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/capture/remote"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/module"
)

// local gives the options that bear on this machine.
func (o Options) local() Options {
	if o.Host != "" {
		o.Executable, o.Sysroot, o.JITMaps = "", "", nil
	}
	return o
}

func (o Options) ask(ctx context.Context, request remote.Request) ([]*target.Process, remote.Result, error) {
	request.Full, request.Executable, request.Sysroot = o.Full, []byte(o.Executable), []byte(o.Sysroot)
	request.JITMaps = each(o.JITMaps, func(path string) []byte { return []byte(path) })
	client := remote.Client{Host: o.Host, Search: module.Options{Files: o.Files, DebugDirs: o.DebugDirs}}
	client.Progress = func(p remote.Progress) { o.report(Progress(p)) }
	return client.Ask(ctx, request)
}

// fetch gives the one snapshot of a request.
func (o Options) fetch(ctx context.Context, request remote.Request) (*target.Process, error) {
	processes, _, err := o.ask(ctx, request)
	if err == nil && len(processes) == 1 {
		return processes[0], nil
	}
	for _, process := range processes {
		_ = process.Release()
	}
	return nil, cmp.Or(err, errors.New(o.Host+" did not send one snapshot"))
}

// ProcessesOn is Processes for another machine, or for this one if host is "".
func ProcessesOn(ctx context.Context, host string) ([]Process, error) {
	if host == "" {
		return Processes(), nil
	}
	_, result, err := Options{Host: host}.ask(ctx, remote.Request{List: true})
	return printableProcesses(result.Processes), err
}

// FullSizeOn is FullSize for another machine, or for this one if host is "".
func FullSizeOn(ctx context.Context, host string, pid int) (Size, error) {
	if host == "" {
		return FullSize(pid)
	}
	_, result, err := Options{Host: host}.ask(ctx, remote.Request{Measure: true, PIDs: []int{pid}})
	return Size(result.Size), err
}

// Serve is the far end of Options.Host: it answers one request. A process runs again before any of it is sent,
// so a lost connection leaves none stopped.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	server, request, err := remote.Accept(in, out)
	if err != nil {
		return err
	}
	var result remote.Result
	switch {
	case request.List:
		result.Processes = live.Processes()
	case request.Measure && len(request.PIDs) == 1:
		var size Size
		size, err = FullSize(request.PIDs[0])
		result.Size = uint64(size)
	default:
		result.Problems, err = serveSnapshots(ctx, server, request)
	}
	if err != nil {
		result.Error = err.Error()
	}
	return server.Finish(result)
}

// farPath expands "~/", as no shell has seen the path.
func farPath(sent []byte) string {
	path := string(sent)
	if rest, found := strings.CutPrefix(path, "~/"); found {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

func requested(ctx context.Context, request *remote.Request, options Options) (*Family, error) {
	var one *Snapshot
	var err error
	switch core := farPath(request.Core); {
	case request.Family:
		return AttachFamily(ctx, request.PIDs, request.Tree, options)
	case len(request.PIDs) == 1:
		one, err = Attach(ctx, request.PIDs[0], options)
	case core == "-":
		err = errors.New("standard input is on the other machine; name a core on this one")
	default:
		if options.Executable != "" && IsExecutable(core) && !IsExecutable(options.Executable) {
			core, options.Executable = options.Executable, core
		}
		one, err = Open(ctx, core, options)
	}
	return &Family{Members: []*Snapshot{one}}, err
}

func serveSnapshots(ctx context.Context, server *remote.Server, request *remote.Request) (problems []string, err error) {
	family, err := requested(ctx, request, Options{
		Full: request.Full, Executable: farPath(request.Executable), Sysroot: farPath(request.Sysroot), JITMaps: each(request.JITMaps, farPath),
		Progress: func(p Progress) { server.Report(remote.Progress(p)) },
	})
	if err != nil {
		return nil, err
	}
	defer family.Close()
	for _, s := range family.Members {
		manifest, err := s.manifest(ctx, PackOptions{Sources: true})
		if err != nil {
			return nil, err
		}
		offer := remote.Offer{Files: manifest.Files, Live: s.Live, Partial: s.Partial(), Pause: s.Pause, Parent: s.Parent}
		err = server.Send(offer, func(to io.Writer, lacking []pack.File) error {
			manifest.Files = lacking
			return s.writePack(ctx, to, manifest, "Copying ")
		})
		if err != nil {
			return nil, err
		}
	}
	return family.Problems, nil
}
