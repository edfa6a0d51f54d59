package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/app/report"
	"cairn/app/terminal"
	"cairn/engine"
)

const maxDepth = 100

type reportFlags struct {
	report.Options
	json, markdown bool
}

var defaultReport = reportFlags{Options: report.Options{Thread: "all", Values: report.Parameters, Depth: 1}}

func reportCommand() *cobra.Command {
	var target targetFlags
	r := defaultReport
	command := &cobra.Command{
		Use:   "report [flags] CORE [EXE] | --pid PID",
		Short: "Print what went wrong, and the stacks with their values",
		Example: `  cairn report core
  cairn report --thread crashed --values all core ./server
  cairn report --frame 2 --eval 'request->headers["host"]' core
  cairn report --json --values none --pid 4211`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			launch, err := target.required(command, args)
			if err == nil {
				err = r.check(command)
			}
			if err != nil {
				return err
			}
			return r.write(command, launch)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&r.json, "json", false, "print JSON")
	flags.BoolVar(&r.markdown, "markdown", false, "print a bug report; it has values only with --values, and messages only with --values all")
	flags.StringVar(&r.Thread, "thread", r.Thread, "report `all`, crashed, or the thread with an ID")
	flags.StringVar((*string)(&r.Values), "values", string(r.Values), "show none, `params` or all variables")
	flags.IntVar(&r.Depth, "depth", r.Depth, "show `N` levels of members, elements and pointees")
	flags.IntVar(&r.MaxFrames, "max-frames", 0, "show only the innermost `N` frames of each thread")
	flags.StringArrayVar(&r.Eval, "eval", nil, "evaluate `EXPR` in the first thread reported (repeatable)")
	flags.IntVar(&r.Frame, "frame", 0, "evaluate in frame `N`")
	flags.BoolVar(&r.Style.Hex, "hex", false, "show whole numbers in hexadecimal")
	flags.BoolVar(&r.Style.Raw, "raw", false, "show containers as the structs that they are")
	command.MarkFlagsMutuallyExclusive("json", "markdown")
	for flag, choices := range map[string][]string{"thread": {"all", "crashed"}, "values": {"none", "params", "all"}} {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	target.addTo(command)
	target.addFamilyTo(command)
	return command
}

func (r *reportFlags) check(command *cobra.Command) error {
	word := func(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
	r.Thread, r.Values = word(r.Thread), report.Values(word(string(r.Values)))
	switch _, err := strconv.Atoi(r.Thread); {
	case err != nil && r.Thread != "all" && r.Thread != "crashed":
		return fmt.Errorf("--thread takes all, crashed or a thread's ID, not %q", r.Thread)
	case r.Values != report.NoValues && r.Values != report.Parameters && r.Values != report.AllValues:
		return fmt.Errorf("--values takes none, params or all, not %q", r.Values)
	case r.Depth < 0 || r.Depth > maxDepth:
		return fmt.Errorf("--depth takes 0 to %d, not %d", maxDepth, r.Depth)
	case r.MaxFrames < 0 || r.Frame < 0:
		return errors.New("--max-frames and --frame take no negative number")
	}
	given := command.Flags().Changed
	if r.markdown && !given("values") {
		r.Values = report.NoValues
	}
	if given("frame") && len(r.Eval) == 0 {
		tell(command, "--frame does nothing without --eval.")
	}
	for _, flag := range []string{"depth", "hex", "raw"} {
		if given(flag) && r.Values == report.NoValues && len(r.Eval) == 0 {
			command.PrintErrf("cairn: --%s does nothing, as no values are shown; see --values.\n", flag)
		}
	}
	return nil
}

// writable is the report of a snapshot, or of a family.
type writable interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
	WriteMarkdown(io.Writer) error
	Problems() []string
}

func (r reportFlags) write(command *cobra.Command, launch Launch) error {
	defer keepHeapSmall()()
	r.Screen = terminal.Of(command.OutOrStdout())
	if launch.IsFamily() {
		return r.writeFamily(command, launch)
	}
	return withSnapshot(command, launch, func(snapshot *engine.Snapshot) error {
		chosen, err := report.New(snapshot, r.Options)
		if err != nil {
			return err
		}
		return r.print(command, chosen)
	})
}

func (r reportFlags) writeFamily(command *cobra.Command, launch Launch) error {
	launch.Options.Progress = progressTo(command.ErrOrStderr())
	family, err := launch.OpenFamily(command.Context())
	if err != nil {
		return failed(err)
	}
	defer family.Close()
	chosen, err := report.NewFamily(family, r.Options)
	if err != nil {
		return err
	}
	return r.print(command, chosen)
}

func (r reportFlags) print(command *cobra.Command, chosen writable) (err error) {
	switch out := command.OutOrStdout(); {
	case r.json:
		err = chosen.WriteJSON(out)
	case r.markdown:
		err = chosen.WriteMarkdown(out)
	default:
		err = chosen.WriteText(out)
	}
	tell(command, chosen.Problems()...)
	return failed(err)
}
