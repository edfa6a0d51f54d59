package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"cairn/app/terminal"
	"cairn/engine"
)

// quietTime is how long a task that has a size runs before it is first told of, and between one telling and the next.
const quietTime = 500 * time.Millisecond

// progressTo tells of unpacking, downloading and saving. A terminal's line is rewritten in place; a log gets one line a task.
func progressTo(out io.Writer) func(engine.Progress) {
	inPlace := terminal.Of(out).Width > 0
	var mu sync.Mutex
	due, shown := map[string]time.Time{}, map[string]bool{}
	return func(p engine.Progress) {
		mu.Lock()
		defer mu.Unlock()
		const clearLine = "\r\x1b[K"
		switch next, known := due[p.Task]; {
		case p.Finished:
			if inPlace && shown[p.Task] {
				fmt.Fprint(out, clearLine)
			}
			delete(due, p.Task)
		case !known:
			due[p.Task] = time.Now().Add(quietTime)
		case time.Now().Before(next):
		case inPlace:
			amount := engine.Size(p.Done).String()
			if p.Total > 0 && p.Total <= engine.MaxFamily { // So small a total counts things, not bytes.
				amount = fmt.Sprint(p.Done, " of ", p.Total)
			} else if p.Total > 0 {
				amount += " of " + engine.Size(p.Total).String()
			}
			fmt.Fprintf(out, "%scairn: %s: %s", clearLine, p.Task, amount)
			due[p.Task], shown[p.Task] = time.Now().Add(quietTime), true
		case !shown[p.Task]:
			fmt.Fprintf(out, "cairn: %s…\n", p.Task)
			shown[p.Task] = true
		}
	}
}

// tell writes sentences to standard error, beside a command's result.
func tell(command *cobra.Command, sentences ...string) {
	for _, sentence := range sentences {
		command.PrintErrln("cairn:", sentence)
	}
}
