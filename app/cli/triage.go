package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/app/report"
	"cairn/app/triage"
	"cairn/engine"
)

func triageCommand() *cobra.Command {
	var target targetFlags
	var asJSON bool
	command := &cobra.Command{
		Use:     "triage [flags] PATH...",
		Short:   "Group many cores, or folders of them, by cause",
		Example: "  cairn triage /var/lib/systemd/coredump\n  cairn triage --json core.*",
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
	for _, problem := range result.Problems {
		command.PrintErrln("cairn:", problem)
	}
	if err == nil && len(result.Groups) == 0 {
		return errors.New("no core could be read")
	}
	return err
}

func writeGroups(to io.Writer, result triage.Result) error {
	var groups []string
	for _, group := range result.Groups {
		text := fmt.Sprintf("%d × %s\n    %s\n", len(group.Cores), group.Signature, group.Summary)
		for _, core := range group.Cores {
			text += "      " + engine.Printable(core) + "\n"
		}
		groups = append(groups, text)
	}
	_, err := io.WriteString(to, strings.Join(groups, "\n"))
	return err
}

func writeGroupsJSON(to io.Writer, result triage.Result) error {
	type group struct {
		Summary   string   `json:"summary"`
		Signature string   `json:"signature"`
		Cores     []string `json:"cores"`
	}
	groups := []group{}
	for _, g := range result.Groups {
		groups = append(groups, group(g))
	}
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Schema   int      `json:"schema"`
		Groups   []group  `json:"groups"`
		Problems []string `json:"problems"`
	}{report.Schema, groups, append([]string{}, result.Problems...)})
}
