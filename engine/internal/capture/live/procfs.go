package live

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"cairn/engine/arch"
	"cairn/engine/internal/base/mapfile"
	"cairn/engine/internal/image/objfile"
)

// task is a thread's folder in /proc. A process's is that of its first thread.
type task int

func (t task) path(name string) string { return "/proc/" + strconv.Itoa(int(t)) + "/" + name }

// read gives one of the task's files, or nil.
func (t task) read(name string) []byte {
	data, _ := os.ReadFile(t.path(name))
	return data
}

// threads lists the threads of the task's process.
func (t task) threads() []task { return numberedIn(t.path("task")) }

func numberedIn(dir string) (tasks []task) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			tasks = append(tasks, task(id))
		}
	}
	return tasks
}

// fields is a file of "Key: value" lines, such as status.
type fields []byte

func (f fields) text(key string) string {
	for line := range bytes.Lines(f) {
		if value, found := bytes.CutPrefix(line, []byte(key+":")); found {
			return string(bytes.TrimSpace(value))
		}
	}
	return ""
}

// number gives the integer that a value begins with, or 0.
func (f fields) number(key string) (n int) {
	if words := strings.Fields(f.text(key)); len(words) > 0 {
		n, _ = strconv.Atoi(words[0])
	}
	return n
}

func (t task) status() fields { return t.read("status") }

// ids gives the task's ID in each PID namespace, from ours to its own.
func (t task) ids() []string { return strings.Fields(t.status().text("NSpid")) }

// innerID is the task's ID in its own PID namespace, or 0 if it has ended.
func (t task) innerID() (id int) {
	if ids := t.ids(); len(ids) > 0 {
		id, _ = strconv.Atoi(ids[len(ids)-1])
	}
	return id
}

// state is the kernel's letter for what a thread is doing, or 0 where the thread is gone.
type state byte

func (s state) ended() bool { return s == 0 || s == 'Z' || s == 'X' }

func (s state) String() string {
	switch s {
	case 'R':
		return "running"
	case 'D':
		return "in uninterruptible sleep"
	case 'T', 't':
		return "stopped"
	}
	return "sleeping"
}

// state is quicker than stat, which sums over the whole process when it is reached through /proc/ID.
func (t task) state() (name string, s state) {
	stat := t.read("task/" + strconv.Itoa(int(t)) + "/stat")
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open || end+2 >= len(stat) {
		return "", 0
	}
	return string(stat[open+1 : end]), state(stat[end+2])
}

// Fields of stat, counted from the one behind the name.
const parentField, flagsField = 1, 6

// statField reads a number from the task's own stat, or gives 0.
func (t task) statField(index int) (n int) {
	stat := t.read("task/" + strconv.Itoa(int(t)) + "/stat")
	if words := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); index < len(words) {
		n, _ = strconv.Atoi(words[index])
	}
	return n
}

// living finds a thread through which to read the process, as the first may have ended. It gives 0 if all have.
func (t task) living() task {
	if _, s := t.state(); !s.ended() {
		return t
	}
	for _, thread := range t.threads() {
		if _, s := thread.state(); !s.ended() {
			return thread
		}
	}
	return 0
}

// words splits a file of strings that end in NUL.
func (t task) words(name string) []string {
	return strings.FieldsFunc(string(t.read(name)), func(r rune) bool { return r == 0 })
}

// owner is the user whom the task's files belong to, which is root where the process is not dumpable.
func (t task) owner() int {
	var stat unix.Stat_t
	_ = unix.Stat(t.path("status"), &stat)
	return int(stat.Uid)
}

// users gives the IDs that the task runs as, from the one that it makes files with to its real one.
func (t task) users() (users []int) {
	for _, word := range slices.Backward(strings.Fields(t.status().text("Uid"))) {
		if id, err := strconv.Atoi(word); err == nil {
			users = append(users, id)
		}
	}
	return users
}

// arch reads the architecture of the task's program.
func (t task) arch() (a *arch.Arch, err error) {
	err = withFile(t.path("exe"), func(file *objfile.File) { a = file.Arch })
	return a, err
}

func withFile(path string, use func(*objfile.File)) error {
	mapped, err := mapfile.Open(path)
	if err != nil {
		return err
	}
	defer mapped.Close()
	return mapfile.Guard(func() error {
		file, err := objfile.Parse(mapped.Path, mapped.Data)
		if err == nil {
			defer file.Close()
			use(file)
		}
		return err
	})
}
