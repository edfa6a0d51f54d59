package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"cairn/app/terminal"
	"cairn/engine"
)

// output is where a core or a pack goes.
type output struct {
	what, path string
	force      bool
}

func (o *output) addTo(command *cobra.Command, what string) {
	o.what = what
	command.Flags().StringVarP(&o.path, "output", "o", "", "write the "+what+" to `FILE`; - is standard output")
	command.Flags().BoolVarP(&o.force, "force", "f", false, "replace FILE if it exists")
}

// write checks the output before a process is stopped for it. The stream that work gets is nil for a plain file.
func (o *output) write(command *cobra.Command, work func(stream io.Writer) error) error {
	var err error
	switch info, absent := os.Stat(o.path); {
	case o.path == "-" || o.path == "/dev/stdout":
		if terminal.Of(command.OutOrStdout()).Width > 0 {
			return failed(fmt.Errorf("a %s is not for a terminal; redirect standard output", o.what))
		}
		err = work(command.OutOrStdout())
	case absent == nil && info.Mode()&fs.ModeNamedPipe != 0:
		var pipe *os.File
		if pipe, err = os.OpenFile(o.path, os.O_WRONLY, 0); err == nil {
			defer pipe.Close()
			err = work(pipe)
		}
	default:
		if err = engine.CheckSave(o.path, o.force); err == nil {
			err = work(nil)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%w; --force replaces it", err)
	}
	return failed(err)
}
