package python

import (
	"cairn/engine/arch"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/stack"
)

// Findings is for diagnose.Explainer: a fatal error, with the message that the interpreter printed.
func (p *Runtime) Findings(c *diagnose.Case) []diagnose.Finding {
	if p.interpreter() == nil || len(c.Threads) == 0 || !c.Threads[0].Crashed {
		return nil
	}
	t := c.Threads[0]
	for i := 0; i < min(t.Len(), diagnose.MaxPlumbing) && t.Frame(i).Kind != stack.Interpreted; i++ {
		frame := t.Frame(i)
		var message string
		switch frame.Function {
		case "Py_FatalError":
			message = p.stringArgument(frame, 0)
		case "_Py_FatalErrorFunc", "_Py_FatalErrorFormat":
			message = p.stringArgument(frame, 1)
			if function := p.stringArgument(frame, 0); function != "" && message != "" {
				message = function + ": " + message
			}
		default:
			continue
		}
		own := diagnose.OwnFrame(t, i)
		finding := diagnose.NewFinding(diagnose.Panic, t, "Python ended with a fatal error%s", diagnose.InOwnFrame(t, i))
		finding.Message, finding.Cause, finding.Fatal = message, message, true
		finding.Add(t, own, "%s led to it", diagnose.Where(t.Frame(own)))
		switch {
		case message == "":
			finding.Add(t, i, "Its message is no longer in memory, but went to standard error")
		case frame.Function == "_Py_FatalErrorFormat":
			finding.Add(t, i, "Only the format of its message is left. The whole went to standard error")
		default:
			finding.Add(t, i, "%s printed the message", frame.Function)
		}
		return []diagnose.Finding{finding}
	}
	return nil
}

// stringArgument reads an argument of one of the functions that report a fatal error, or gives "".
func (p *Runtime) stringArgument(frame stack.Frame, position int) (text string) {
	if addr, known := frame.Argument(position); known && frame.Kind != stack.Inlined {
		text, _, _ = p.target.Memory.CString(arch.Addr(addr), diagnose.MaxMessage)
	}
	return text
}
