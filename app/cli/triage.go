package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cairn/app/triage"
	"cairn/engine"
)

func triageCommand() *cobra.Command {
	var target targetFlags
	var asJSON bool
	command := &cobra.Command{
		Use:     "triage [flags] PATH...",
		Short:   "Group many cores, packs, minidumps or JSON reports by cause",
		Example: "  cairn triage /var/lib/systemd/coredump\n  cairn triage --json core.*\n  parallel --nonall -S web1,web2 'cairn report --json /var/crash/core' | cairn triage -",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			launch, err := target.launch(command, nil)
			if err != nil {
				return err
			}
			return failed(runTriage(command, paths, launch.Options, asJSON))
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	target.addSearchTo(command)
	return command
}

func runTriage(command *cobra.Command, paths []string, options engine.Options, asJSON bool) error {
	result, write := triage.Run(command.Context(), paths, options), writeGroups
	if asJSON {
		write = writeGroupsJSON
	}
	err := write(command.OutOrStdout(), result)
	tell(command, result.Problems...)
	if err == nil && len(result.Groups) == 0 {
		return errors.New("no core could be read")
	}
	return err
}

func writeGroups(to io.Writer, result triage.Result) error {
	w := bufio.NewWriter(to)
	for i, group := range result.Groups {
		if i > 0 {
			w.WriteString("\n")
		}
		fmt.Fprintf(w, "%d × %s\n    %s\n    %s\n", len(group.Cores), group.Signature, group.Summary, group.Spread())
		for _, crash := range group.Crashes {
			fmt.Fprintf(w, "      %s\n", engine.Printable(crash.Where()))
		}
	}
	return w.Flush()
}

func writeGroupsJSON(to io.Writer, result triage.Result) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
