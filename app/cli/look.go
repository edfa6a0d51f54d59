package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/report"
	"cairn/app/terminal"
	"cairn/engine"
)

// look is a command that prints what one of the window's panes shows.
type look struct {
	target  targetFlags
	thread  string
	frame   int
	operand bool // Its first argument says what to look at.
	rows    func(ctx context.Context, from panes.Printer, operand string, print func(view.Row) bool) error
}

func lookCommands() []*cobra.Command {
	var intel, grid bool
	var length uint64
	disassemble := (&look{rows: func(_ context.Context, from panes.Printer, _ string, print func(view.Row) bool) error {
		rows, err := from.Disassembly(intel)
		slices.Values(rows)(print)
		return err
	}}).command("disassemble", "Print the instructions of a frame's function, between their source lines", "--frame 2 --intel core")
	disassemble.Flags().BoolVar(&intel, "intel", false, "use Intel's syntax")

	memory := (&look{operand: true, rows: func(ctx context.Context, from panes.Printer, at string, print func(view.Row) bool) error {
		return from.Memory(ctx, at, length, grid, print)
	}}).command("memory ADDRESS|EXPR", "Print the words at an address, with what they point to", "request core", "--bytes --length 64 0x7ffc33d801f0 core")
	memory.Flags().Uint64VarP(&length, "length", "n", 128, "print `N` bytes")
	memory.Flags().BoolVar(&grid, "bytes", false, "print a grid of bytes, in place of words")

	pointers := (&look{operand: true, rows: func(ctx context.Context, from panes.Printer, sought string, print func(view.Row) bool) error {
		return from.Find(ctx, sought, print)
	}}).command(`pointers ADDRESS|EXPR|'"TEXT"'`, "Print who points to an address, or where memory holds a text in quotes", "session core", `'"Bearer "' core`)

	search := (&look{operand: true, rows: func(ctx context.Context, from panes.Printer, text string, print func(view.Row) bool) error {
		from.Search(ctx, text, print)
		return nil
	}}).command("search TEXT|NAME=VALUE", "Find a function, file, global or value in all threads", "checkout core", "user_id=42 --pid 4211")
	search.Long = search.Short + ". " + panes.SearchDepth
	return []*cobra.Command{disassemble, memory, pointers, search}
}

func (l *look) command(use, short string, examples ...string) *cobra.Command {
	name, _, _ := strings.Cut(use, " ")
	command := &cobra.Command{
		Use: use + " CORE [EXE] | --pid PID", Short: short, RunE: l.run,
		Example: "  cairn " + name + " " + strings.Join(examples, "\n  cairn "+name+" "),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&l.thread, "thread", "all", "look from the thread with an `ID`, in place of the crashed or the first")
	flags.Lookup("thread").DefValue = ""
	flags.IntVar(&l.frame, "frame", 0, "look from frame `N`, in place of the program's own innermost")
	l.target.addTo(command)
	return command
}

func (l *look) run(command *cobra.Command, args []string) error {
	var operand string
	if l.operand && len(args) > 0 {
		operand, args = args[0], args[1:]
	}
	switch {
	case len(args) > 2:
		return fmt.Errorf("%q is an argument too many", args[2])
	case l.operand && (strings.Trim(operand, ` "`) == "" || len(args) == 0 && len(l.target.pids) == 0):
		return errors.New("say what to look for, and then name a core, or a process with --pid")
	}
	launch, err := l.target.required(command, args)
	if err != nil {
		return err
	}
	return withSnapshot(command, launch, func(s *engine.Snapshot) error { return l.write(command, s, operand) })
}

func (l *look) write(command *cobra.Command, snapshot *engine.Snapshot, operand string) error {
	thread, err := report.FirstThread(snapshot, strings.ToLower(strings.TrimSpace(l.thread)))
	if err != nil {
		return err
	}
	stack := thread.Stack()
	if !command.Flags().Changed("frame") && stack.Len() > 0 {
		l.frame = stack.Focus()
	}
	if l.frame < 0 || l.frame >= stack.Len() && (l.frame > 0 || !l.operand) {
		return fmt.Errorf("there is no frame %d in %s", l.frame, thread.Title())
	}
	out, screen, printed := bufio.NewWriter(command.OutOrStdout()), terminal.Of(command.OutOrStdout()), 0
	err = l.rows(command.Context(), panes.NewPrinter(snapshot, stack, l.frame), operand, func(row view.Row) bool {
		printed++
		_, err := fmt.Fprintln(out, rowText(row, screen))
		return err == nil && (screen.Width == 0 || out.Flush() == nil) // A search can take a while.
	})
	if err == nil && printed == 0 {
		tell(command, "nothing is found.")
	}
	err = errors.Join(err, out.Flush())
	tell(command, snapshot.Problems()...)
	return failed(err)
}

var tones = map[view.Style]terminal.Tone{
	view.Dim: terminal.Dim, view.Keyword: terminal.Magenta, view.Number: terminal.Blue, view.Quoted: terminal.Green,
	view.TypeName: terminal.Cyan, view.Callee: terminal.Yellow, view.Warning: terminal.Bold, view.Danger: terminal.Alarm, view.Link: terminal.Blue,
}

func rowText(row view.Row, screen terminal.Screen) string {
	var line strings.Builder
	column := 0
	for i, cell := range append(row.Cells, row.Note) {
		for j, span := range cell.Whole() {
			if j == 0 && i > 0 && column > 0 && span.Text != "" {
				span.Text = "  " + span.Text
			}
			text := screen.Fit(span.Text, column)
			line.WriteString(screen.Paint(tones[span.Style.Tone()], text))
			column += utf8.RuneCountInString(text)
			if text != span.Text {
				return line.String()
			}
		}
	}
	return strings.TrimRight(line.String(), " ")
}
