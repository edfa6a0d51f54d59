package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/app/report"
	"cairn/engine"
)

type heapFlags struct {
	json   bool
	groups int
	block  string
}

func heapCommand() *cobra.Command {
	var target targetFlags
	var h heapFlags
	command := &cobra.Command{
		Use:     "heap [flags] CORE [EXE] | --pid PID",
		Short:   "Print what the memory went to, and what has leaked",
		Example: "  cairn heap core\n  cairn heap --json --pid 4211\n  cairn heap --block 0x55d0c41a92c0 core",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			launch, err := target.required(command, args)
			switch {
			case err != nil:
				return err
			case h.groups < 0:
				return errors.New("--groups takes no negative number")
			}
			address, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(h.block)), "0x"), 16, 64)
			if command.Flags().Changed("block") && (err != nil || address == 0) {
				return fmt.Errorf("--block takes an address such as 0x55d0c41a92c0, not %q", h.block)
			}
			launch.Options.Full = launch.PID != 0
			return withSnapshot(command, launch, func(s *engine.Snapshot) error { return failed(h.write(command, s, engine.Addr(address))) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&h.json, "json", false, "print JSON, with every group")
	flags.IntVar(&h.groups, "groups", 20, "show the `N` largest groups; 0 is all")
	flags.StringVar(&h.block, "block", "", "show the block at `ADDRESS`, why it is alive, and what points to it")
	target.addProcessTo(command)
	target.addSearchTo(command)
	return command
}

func (h heapFlags) write(command *cobra.Command, snapshot *engine.Snapshot, address engine.Addr) error {
	heap, err := snapshot.Heap(command.Context())
	if err != nil {
		return err
	}
	out := command.OutOrStdout()
	switch {
	case address != 0:
		err = report.WriteBlock(out, snapshot, heap, address, h.json)
	case h.json:
		err = report.WriteHeapJSON(out, heap)
	default:
		err = report.WriteHeap(out, heap, h.groups)
	}
	tell(command, heap.Problems...)
	return err
}
