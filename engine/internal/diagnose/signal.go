package diagnose

import (
	"cmp"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

const timerCode = -2 // SI_TIMER, which has no sender.

func (c *Case) sentByAnother() bool {
	signal := c.Process.Signal
	return signal.HasInfo && signal.Code <= 0 && signal.Code != timerCode && signal.Sender != c.Process.PID
}

// signal says where a signal came from, when it is all there is to say.
func (c *Case) signal(t Thread) Finding {
	const byKernel = 0x80
	signal, own := c.Process.Signal, t.Focus()
	name, where := cmp.Or(unix.SignalName(signal.Number), fmt.Sprintf("Signal %d", signal.Number)), t.Frame(own).where()
	finding := newFinding(Signal, t, "%s arrived in %s", name, where)
	switch {
	case !signal.HasInfo || signal.Code == timerCode:
	case c.sentByAnother() && signal.Sender == 0:
		finding.Claim = fmt.Sprintf("%s was sent by user %d from outside the program's PID namespace, and arrived in %s", name, signal.User, where)
	case c.sentByAnother():
		finding.Claim = fmt.Sprintf("%s was sent by process %d, of user %d, and arrived in %s", name, signal.Sender, signal.User, where)
	case signal.Code <= 0:
		finding.Claim = fmt.Sprintf("The program sent itself %s, which arrived in %s", name, where)
	case signal.Number == syscall.SIGILL:
		finding.Claim = "The processor does not know an instruction in " + where
	case signal.Number == syscall.SIGFPE:
		finding.Claim = "An arithmetic operation overflowed or was invalid in " + where
	case signal.Number == syscall.SIGSEGV && signal.Code == byKernel:
		finding.Claim = "The processor refused an instruction in " + where + ", as it does for a misaligned or impossible address"
	default:
		finding.Claim = fmt.Sprintf("The kernel sent %s, which arrived in %s", name, where)
	}
	finding.add(t, own, "The thread was in %s", t.Frame(own).Title)
	return finding
}
