package jit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/capture/pack"
	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/image/locate"
	"cairn/engine/internal/stack"
)

// maxLog is the largest perf map or jitdump that is read.
const maxLog = 4 << 30

// Writer is the process whose logs are wanted.
type Writer struct {
	PID     int   // As it knew it.
	Users   []int // Those that it may have written files as.
	Running bool

	mapSize int64 // How long its perf map was at the moment of the snapshot, if it is running.
}

func (w Writer) mapPath() string { return fmt.Sprintf("/tmp/perf-%d.map", w.PID) }

// writerOf describes a process that has just been captured. It measures the perf map,
// since what is written later may be of code that has replaced a frame's.
func writerOf(process *target.Process) Writer {
	w := Writer{PID: process.PID, Users: process.Users, Running: process.Live}
	if process.Live && process.Bundle == nil { // Else it is another machine's, and its pack has the logs as they were.
		w.PID = live.OwnPID(process.PID)
		if info, err := os.Stat(locate.Place{Root: process.Root, Path: w.mapPath()}.Resolve()); err == nil {
			w.mapSize = info.Size()
		}
	}
	return w
}

// Logs is the runtime that names generated code by the process's jitdumps and its perf map, after those that the user named.
func Logs(t *stack.Target) stack.Runtime {
	writer := t.Process.Noted.Get("jit", func() any { return writerOf(t.Process) }).(Writer)
	return &Runtime{Host: Host{Target: t}, Find: func(h *Host) []Source { return h.logs(writer) }}
}

func (h *Host) logs(writer Writer) (sources []Source) {
	load := func(path string, place locate.Place) error {
		data, err := writer.read(place)
		if err != nil {
			return err
		}
		if place.Path == writer.mapPath() && writer.mapSize < int64(len(data)) {
			// What it held at the moment comes first. The rest still serves a JIT that writes its records late.
			if earlier, err := ParseLog(data[:writer.mapSize], h.Memory); err == nil {
				sources = append(sources, earlier)
				h.Modules.NoteUse(pack.JITMap, path, data[:writer.mapSize])
			}
		}
		log, err := ParseLog(data, h.Memory)
		if err != nil {
			return err
		}
		sources = append(sources, log)
		h.Modules.NoteUse(pack.JITMap, path, data)
		// A running process may be in the middle of a record.
		if log.Damage != nil && (!writer.Running || !errors.Is(log.Damage, errCut)) {
			h.Report("Some generated code may have no name, as a part of %s is lost: %v.", place, log.Damage)
		}
		return nil
	}
	for _, path := range h.JITMaps {
		if err := load(path, locate.Place{Path: path, Named: true}); err != nil {
			h.Report("%s", Refusal(path, err))
		}
	}
	// A JIT maps its dump, so that perf learns of it.
	var dumps []string
	for i := range h.Memory.Regions {
		path := h.Memory.Regions[i].Path
		if isDump, _ := filepath.Match("jit-*.dump", filepath.Base(locate.Undeleted(path))); isDump {
			dumps = append(dumps, path)
		}
	}
	h.search(load, append(slices.Compact(dumps), fmt.Sprintf("/tmp/jit-%d.dump", writer.PID))...)
	h.search(load, writer.mapPath())
	return sources
}

// read copies a log. Unlike other files it is not mapped, as its writer goes on to extend or rewrite it.
func (w Writer) read(place locate.Place) ([]byte, error) {
	file, info, err := mapfile.OpenRegular(place.Resolve())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !place.Named {
		if err := w.checkOwners(place, info); err != nil {
			return nil, err
		}
	}
	if info.Size() > maxLog {
		return nil, fmt.Errorf("it is larger than the limit of %d GiB", maxLog>>30)
	}
	data := make([]byte, info.Size())
	n, err := file.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// checkOwners refuses a log that anyone could have left in /tmp: a third user's file, or a third user's link to any file.
func (w Writer) checkOwners(place locate.Place, opened fs.FileInfo) error {
	entry := opened
	if place.Own == "" {
		folder := locate.Place{Root: place.Root, Path: filepath.Dir(place.Path)}
		var err error
		if entry, err = os.Lstat(filepath.Join(folder.Resolve(), filepath.Base(place.Path))); err != nil {
			return err
		}
	}
	if entry.Mode()&fs.ModeSymlink == 0 && !os.SameFile(entry, opened) {
		return errors.New("it was replaced while it was being opened")
	}
	for _, info := range []fs.FileInfo{entry, opened} {
		owner := int(info.Sys().(*syscall.Stat_t).Uid)
		if owner != 0 && owner != os.Geteuid() && !slices.Contains(w.Users, owner) || isUnmapped(owner) {
			return fmt.Errorf("it belongs to user %d, not to the process's user, you or root; it is read only where it is named (--jit-map)", owner)
		}
	}
	return nil
}

// isUnmapped reports whether an ID stands for every user that Cairn's own user namespace has no ID for.
func isUnmapped(user int) bool {
	overflow, _ := os.ReadFile("/proc/sys/kernel/overflowuid")
	if strings.TrimSpace(string(overflow)) != fmt.Sprint(user) {
		return false
	}
	ids, err := os.ReadFile("/proc/self/uid_map")
	return err == nil && strings.Join(strings.Fields(string(ids)), " ") != "0 0 4294967295"
}
