package live

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// explain puts the true cause in the place of what the kernel answered.
func explain(process task, err error) error {
	if process.status() == nil && !errors.Is(err, errEnded) {
		return errors.New("there is no such process")
	}
	subject := describe(process)
	refused, wasRefused := errors.AsType[*refusal](err)
	if wasRefused {
		subject.tracer = refused.thread.status().number("TracerPid")
	}
	denied := wasRefused || errors.Is(err, os.ErrPermission)
	if obstacle := self().obstacle(subject); obstacle != "" && (denied || subject.ended || subject.kernel || !subject.readable) {
		return errors.New(obstacle)
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return errEnded
	}
	if denied {
		return fmt.Errorf("%w; a seccomp filter or a security module may forbid ptrace, as in a container without CAP_SYS_PTRACE", err)
	}
	return err
}

// subject is what decides whether a process can be attached.
type subject struct {
	pid, tracer, user, threads int
	living                     task
	name                       string
	ended, kernel              bool
	ids                        string // Its real, effective and saved user and group IDs.
	dumpable, readable         bool
	capabilities               uint64 // The permitted ones.
}

func describe(t task) subject {
	s := subject{pid: int(t), living: t.living()}
	status := s.living.status()
	s.name, _ = t.state()
	if status.text("VmSize") == "" { // It has no memory.
		const kthreadd = 2
		s.kernel = status != nil && (t == kthreadd || status.number("PPid") == kthreadd)
		s.ended = !s.kernel
	}
	s.tracer, s.user, s.threads = status.number("TracerPid"), status.number("Uid"), status.number("Threads")
	s.ids = status.text("Uid") + "/" + status.text("Gid")
	s.dumpable = s.living.owner() == s.user
	s.capabilities, _ = strconv.ParseUint(status.text("CapPrm"), 16, 64)
	_, err := os.Readlink(s.living.path("exe"))
	s.readable = !os.IsPermission(err)
	return s
}

// tracer is Cairn's own standing.
type tracer struct {
	subject
	privileged bool // It has CAP_SYS_PTRACE.
	yama       int
}

func self() tracer {
	me := task(os.Getpid())
	effective, _ := strconv.ParseUint(me.status().text("CapEff"), 16, 64)
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	yama, _ := strconv.Atoi(strings.TrimSpace(string(scope)))
	return tracer{describe(me), effective>>unix.CAP_SYS_PTRACE&1 != 0, yama}
}

// obstacle follows the checks of ptrace(2), and gives the first that would fail, or "".
func (me tracer) obstacle(s subject) string {
	const asRoot = "run Cairn as root"
	switch {
	case s.ended:
		return "it has ended"
	case s.kernel:
		return "it is a thread of the kernel, and has no program"
	case s.pid == me.pid:
		return "it is Cairn itself; attach from another Cairn"
	case s.tracer != 0:
		name, _ := task(s.tracer).state()
		return fmt.Sprintf("process %d (%s) is tracing it already; detach that first", s.tracer, name)
	case me.yama >= 3:
		return "kernel.yama.ptrace_scope is 3, which forbids attaching until the machine restarts; take a core of it instead"
	case me.privileged && s.readable:
		return ""
	case s.user != me.user:
		return fmt.Sprintf("it belongs to user %s; run Cairn as that user, or as root with CAP_SYS_PTRACE", userName(s.user))
	case s.ids != me.ids:
		return "it runs with another user's or group's rights; " + asRoot
	case !s.dumpable:
		return "it is not dumpable, having changed its user or called prctl(PR_SET_DUMPABLE); " + asRoot
	case s.capabilities&^me.capabilities != 0:
		return "it has capabilities that Cairn lacks; " + asRoot
	case !s.readable:
		return "the kernel denies access to it, as when it is not dumpable or a security module guards it; " + asRoot + " with CAP_SYS_PTRACE"
	case me.yama == 2:
		return "kernel.yama.ptrace_scope is 2, which lets only root attach; " + asRoot
	case me.yama == 1 && !descends(s.pid, me.pid):
		return "kernel.yama.ptrace_scope is 1, which lets only a process's ancestors attach; " + asRoot + ", or set it to 0 with sysctl"
	}
	return ""
}

func descends(pid, ancestor int) bool {
	const maxGenerations = 1024
	for i := 0; i < maxGenerations && pid > 0 && pid != ancestor; i++ {
		pid = task(pid).status().number("PPid")
	}
	return pid == ancestor
}
