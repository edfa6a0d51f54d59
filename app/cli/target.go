package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/app/target"
	"cairn/engine"
)

// targetFlags say what to open, and where its files are.
type targetFlags struct {
	pids      []int
	tree      bool
	family    bool // The command takes several processes.
	options   engine.Options
	sourceMap []string
}

func (t *targetFlags) addTo(command *cobra.Command) {
	t.addProcessTo(command)
	command.Flags().BoolVar(&t.options.Full, "full", false, "with --pid: copy all memory in use, however large")
	t.addSearchTo(command)
}

func (t *targetFlags) addProcessTo(command *cobra.Command) {
	command.Flags().IntSliceVarP(&t.pids, "pid", "p", nil, "take a snapshot of the running process `PID`")
	command.Flags().StringVar(&t.options.Host, "host", "", "read it on the machine `HOST`, through ssh and the cairn there")
}

// addFamilyTo lets a command take several processes. It follows addTo.
func (t *targetFlags) addFamilyTo(command *cobra.Command) {
	t.family = true
	command.Flags().Lookup("pid").Usage += " (repeatable)"
	command.Flags().BoolVar(&t.tree, "tree", false, "with --pid: take all descendants too")
}

// addSearchTo adds only the flags that say where files are.
func (t *targetFlags) addSearchTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&t.options.Sysroot, "sysroot", "", "look for the program and its libraries under `DIR`")
	flags.StringArrayVar(&t.options.DebugDirs, "debug-dir", nil, "look for debug files in `DIR` too (repeatable)")
	flags.StringArrayVar(&t.sourceMap, "source-map", nil, "find sources recorded under FROM in TO (`FROM=TO`, repeatable)")
	flags.StringArrayVar(&t.options.JITMaps, "jit-map", nil, "name generated code by the perf map or jitdump `FILE` (repeatable)")
	flags.StringArrayVar(&t.options.Natvis, "natvis", nil, "show types as the natvis file, or those in the folder, at `PATH` say (repeatable)")
	flags.BoolVar(&t.options.Debuginfod, "debuginfod", false, "ask the servers in DEBUGINFOD_URLS for missing files")
}

// launch checks the flags, and the arguments CORE and EXE.
func (t *targetFlags) launch(command *cobra.Command, args []string) (Launch, error) {
	launch := Launch{Tree: t.tree, Options: t.options}
	launch.Options.Host = strings.TrimSpace(t.options.Host)
	if len(t.pids) > 0 {
		launch.PID, launch.Others = t.pids[0], t.pids[1:]
	}
	for _, mapping := range t.sourceMap {
		from, to, found := strings.Cut(mapping, "=")
		if !found {
			return launch, fmt.Errorf("--source-map takes FROM=TO, not %q", mapping)
		}
		launch.Options.SourceMap = append(launch.Options.SourceMap, engine.PathMapping{From: from, To: to})
	}
	switch {
	case len(t.pids) > 0 && slices.Min(t.pids) <= 0:
		return launch, fmt.Errorf("--pid takes a process ID, not %d", slices.Min(t.pids))
	case len(t.pids) > 1 && !t.family:
		return launch, fmt.Errorf("%s takes one process", command.Name())
	case launch.PID != 0 && len(args) > 0:
		return launch, errors.New("give a core or --pid, not both")
	case t.options.Full && launch.PID == 0:
		return launch, errors.New("--full goes with --pid")
	case t.tree && launch.PID == 0:
		return launch, errors.New("--tree goes with --pid")
	case command.Flags().Changed("host") && launch.Options.Host == "":
		return launch, errors.New("--host takes a machine's name")
	case len(args) == 2 && launch.Options.Host != "": // The far end tells which is which.
		launch.Path, launch.Options.Executable = args[0], args[1]
	case len(args) == 1:
		launch.Path = args[0]
	case len(args) == 2:
		launch.Path, launch.Options.Executable, _ = target.PairCore(args[0], args[1])
	}
	remarkOnIdleFlags(command, launch.Options)
	return launch, nil
}

// required is launch for a command that cannot do without a target.
func (t *targetFlags) required(command *cobra.Command, args []string) (Launch, error) {
	launch, err := t.launch(command, args)
	if err == nil && launch.Path == "" && launch.PID == 0 {
		err = errors.New("name a core, or a process with --pid")
	}
	return launch, err
}

// remarkOnIdleFlags tells of each flag that can have no effect. None is an error, as one command line may serve many machines.
func remarkOnIdleFlags(command *cobra.Command, options engine.Options) {
	remark := func(flag, path string, folder bool) {
		var cause error
		switch info, err := os.Stat(path); {
		case err != nil:
			cause = errors.Unwrap(err)
		case folder && !info.IsDir():
			cause = errors.New("it is not a folder")
		default:
			return
		}
		command.PrintErrf("cairn: %s %s does nothing: %v.\n", flag, engine.Printable(path), cause)
	}
	if options.Host != "" { // These are paths there.
		options.JITMaps, options.Sysroot = nil, ""
	}
	for _, dir := range options.DebugDirs {
		remark("--debug-dir", dir, true)
	}
	for _, mapping := range options.SourceMap {
		remark("--source-map to", cmp.Or(mapping.To, "."), false)
	}
	for _, file := range options.JITMaps {
		remark("--jit-map", file, false)
	}
	if info, err := os.Stat(options.Sysroot); err == nil && !info.IsDir() { // One that is missing is an error.
		remark("--sysroot", options.Sysroot, true)
	}
	if options.Debuginfod && len(engine.DebuginfodServers()) == 0 {
		tell(command, "DEBUGINFOD_URLS names no server, so --debuginfod does nothing.")
	}
}

// withSnapshot takes the snapshot that a launch names, for a command that has no window, and closes it after use.
func withSnapshot(command *cobra.Command, l Launch, use func(*engine.Snapshot) error) error {
	l.Options.Progress = progressTo(command.ErrOrStderr())
	if l.Options.Full && l.Options.Host == "" {
		size, err := engine.FullSize(l.PID)
		if err != nil {
			return failed(err)
		}
		tell(command, announce(size))
	}
	snapshot, err := l.Open(command.Context())
	if err != nil {
		return failed(err)
	}
	defer snapshot.Close()
	return use(snapshot)
}

// announce tells of a full snapshot before the process is stopped for it.
func announce(size engine.Size) string {
	if pause := engine.LongPause(size); pause > 0 {
		return fmt.Sprintf("Taking a full snapshot of %v. The pause will be long: the process may stand still for %v.", size, pause)
	}
	return fmt.Sprintf("Taking a full snapshot of %v.", size)
}
