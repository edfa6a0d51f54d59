package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"cairn/engine/internal/capture/target"
	"cairn/engine/internal/stack"
)

type signalCode struct {
	number syscall.Signal
	code   int32
}

// meanings are what the kernel's codes prove, for those that are no access at a known address (asm-generic/siginfo.h).
var meanings = map[signalCode]string{
	{syscall.SIGILL, 1}: "The processor does not know an instruction in %s",
	{syscall.SIGILL, 2}: "The processor does not know or allow an instruction in %s", // x86 gives this code for all.
	{syscall.SIGILL, 5}: "An instruction in %s is only for the kernel",
	{syscall.SIGILL, 6}: "An instruction in %s uses a register that is only for the kernel",

	{syscall.SIGFPE, 1}: "An integer division by zero, or one that overflowed, failed in %s",
	{syscall.SIGFPE, 2}: "An integer overflowed in %s",
	{syscall.SIGFPE, 4}: "A floating-point result overflowed in %s, and the program traps that",
	{syscall.SIGFPE, 5}: "A floating-point result underflowed in %s, and the program traps that",
	{syscall.SIGFPE, 6}: "A floating-point result was inexact in %s, and the program traps that",
	{syscall.SIGFPE, 7}: "A floating-point operation was invalid in %s, and the program traps that",

	{syscall.SIGSEGV, 3}:  "An address was outside its bounds in %s",
	{syscall.SIGSEGV, 8}:  "A pointer's tag did not match its memory's, some time before the thread reached %s",
	{syscall.SIGSEGV, 10}: "A control-flow check, such as the shadow stack's, failed in %s",
	{syscall.SIGSEGV, target.SentByKernel}: "The processor refused an instruction in %s, as it does for a misaligned or impossible address, " +
		"or the kernel could not enter or leave a signal handler",

	{syscall.SIGBUS, target.Misaligned}: "An access was misaligned in %s",
	{syscall.SIGBUS, 5}:                 "The hardware found damage in the program's memory, while the thread was in %s",

	{syscall.SIGTRAP, 1}:                   "A breakpoint was reached in %s, with no debugger to take it",
	{syscall.SIGTRAP, 2}:                   "A single step ended in %s, with no debugger to take it",
	{syscall.SIGTRAP, 4}:                   "A hardware breakpoint or watchpoint fired in %s, with no debugger to take it",
	{syscall.SIGTRAP, target.SentByKernel}: "A breakpoint was reached in %s, with no debugger to take it",

	{syscall.SIGXCPU, target.SentByKernel}: "The program reached its limit of processor time, in %s",
}

// SentByAnother reports whether a signal came from another process.
func (c *Case) SentByAnother(signal *target.Signal) bool {
	return signal.HasSender() && !c.isSelf(signal.Sender)
}

// Signalled says where a signal came from, when it is all there is to say. own is the frame in which it arrived.
func (c *Case) Signalled(t *stack.Thread, signal *target.Signal, own int) Finding {
	const bySeccomp, byDispatch = 1, 2
	name, where := cmp.Or(unix.SignalName(signal.Number), fmt.Sprintf("Signal %d", signal.Number)), Where(t.Frame(own))
	if first, found := t.Stack().OwnFrame(0); signal.HasInfo && signal.Code > 0 && own == OwnFrame(t, 0) {
		where = culprit(t, 0)
	} else if found && first < own && t.Frame(first).Function == "" { // own is only the first that has a name.
		where = Where(t.Frame(first)) + ", under " + where
	}
	finding, call := NewFinding(Signal, t, "%s arrived in %s", name, where), c.callOf(t).Name
	switch meaning := meanings[signalCode{signal.Number, signal.Code}]; {
	case !signal.HasInfo:
	case c.SentByAnother(signal) && signal.Sender == 0:
		const claim = "%s was sent by user %d from outside the program's PID namespace, and arrived in %s"
		finding.Claim, finding.Cause = fmt.Sprintf(claim, name, signal.User, where), "sent"
	case c.SentByAnother(signal):
		finding.Claim = fmt.Sprintf("%s was sent by process %d, of user %d, and arrived in %s", name, signal.Sender, signal.User, where)
		finding.Cause = "sent"
	case signal.Number == syscall.SIGXFSZ && signal.Code == target.SentByKill: // The kernel sends it in the program's own name.
		if call != "" && !slices.Contains([]string{"kill", "pidfd_send_signal"}, call) {
			finding.Claim = fmt.Sprintf("SIGXFSZ arrived in %s, as it does when a file would grow past the program's limit", where)
		}
	case signal.HasSender():
		finding.Claim, finding.Cause = fmt.Sprintf("The program sent itself %s, which arrived in %s", name, where), "raised"
	case signal.Code < 0: // From a timer or a queue.
	case signal.Number == syscall.SIGSYS && (signal.Code == bySeccomp || signal.Code == byDispatch):
		filter := map[int32]string{bySeccomp: "A seccomp filter", byDispatch: "The program's own dispatch"}[signal.Code]
		finding.Claim, finding.Cause = fmt.Sprintf("%s refused %s in %s", filter, cmp.Or(call, "a system call"), where), call
	case meaning != "":
		finding.Claim, finding.Cause = fmt.Sprintf(meaning, where), fmt.Sprint("code ", signal.Code)
	default:
		finding.Claim, finding.Cause = fmt.Sprintf("The kernel sent %s, which arrived in %s", name, where), fmt.Sprint("code ", signal.Code)
	}
	if signal.Number != c.Process.Signal.Number {
		finding.Cause = strings.TrimSpace(finding.Cause + " " + name)
	}
	finding.Add(t, own, "The thread was in %s", t.Frame(own).Title())
	return finding
}
