package report

import (
	"fmt"
	"io"
	"strings"

	"cairn/engine"
)

// WriteNatvis reads the variables of all frames, and then lists the natvis entries with the types that they fit or do not.
func WriteNatvis(out io.Writer, snapshot *engine.Snapshot, asJSON bool) error {
	seen, places := map[string]bool{}, map[*engine.Place]bool{}
	for _, thread := range snapshot.Threads() {
		for i := range thread.Stack().Len() {
			if place := thread.Stack().Place(i); !places[place] {
				places[place] = true
				frame := thread.Stack().Frame(i)
				meetTypes(append(frame.Parameters(), frame.Locals()...), seen, 0)
			}
		}
	}
	files := append([]engine.NatvisFile{}, snapshot.Natvis()...)
	if asJSON {
		return writeJSON(out, map[string]any{"schema": Schema, "files": files})
	}
	var text strings.Builder
	for _, f := range files {
		path := engine.Printable(f.Path)
		if f.Problem != "" {
			fmt.Fprintf(&text, "%s: not used: %s\n", path, f.Problem)
		}
		for _, e := range f.Entries {
			fmt.Fprintf(&text, "%s:%d: %s: %s\n", path, e.Line, e.Name, NatvisOutcome(e))
			for _, m := range e.Misfits {
				fmt.Fprintf(&text, "    %s:%d: %s\n", path, m.Line, NatvisReason(m))
			}
		}
	}
	if len(files) == 0 {
		fmt.Fprintf(&text, "There is no natvis file beside the program or in %s.\n", engine.Printable(engine.NatvisFolder()))
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// meetTypes opens one variable of each type.
func meetTypes(variables []*engine.Variable, seen map[string]bool, depth int) {
	const mostDeep, mostChildren = 4, 200
	for _, v := range variables {
		if !seen[v.Type] && v.HasChildren() && depth < mostDeep {
			seen[v.Type] = true
			meetTypes(v.Children(0, mostChildren), seen, depth+1)
		}
	}
}

// NatvisOutcome says in a few words what has become of an entry.
func NatvisOutcome(e engine.NatvisEntry) string {
	const mostNamed = 3
	switch {
	case len(e.Fits) > mostNamed:
		return fmt.Sprintf("fits %s and %d more", strings.Join(e.Fits[:mostNamed], ", "), len(e.Fits)-mostNamed)
	case e.Fits != nil:
		return "fits " + strings.Join(e.Fits, ", ")
	case e.Misfits != nil:
		return "does not fit"
	}
	return "no value has needed it"
}

// NatvisReason says why an entry, or one element of it, is not used.
func NatvisReason(m engine.NatvisMisfit) string {
	if m.Optional {
		return "this element is left out for " + m.Type + ": " + m.Reason
	}
	return "not used for " + m.Type + ": " + m.Reason
}
