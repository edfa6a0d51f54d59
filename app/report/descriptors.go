package report

import (
	"fmt"
	"io"
	"strings"

	"cairn/app/prose"
	"cairn/engine"
)

// listedDescriptors is how many the text report gives, unless it is to hold everything.
const listedDescriptors = 32

// DescriptorText says all that is known of a descriptor.
func DescriptorText(d engine.Descriptor) string {
	return strings.Join(append([]string{d.What}, d.Remarks...), ", ")
}

func (r *Report) writeDescriptors(w io.Writer) {
	all, err := r.snapshot.Descriptors()
	if len(all) == 0 || r.Thread != "all" {
		return
	}
	shown := all
	if r.Values != AllValues {
		shown = all[:min(len(all), listedDescriptors)]
	}
	fmt.Fprintf(w, "\n%s open\n", prose.Counted(len(all), "descriptor"))
	for _, d := range shown {
		fmt.Fprintf(w, "  %-3d %-2s %s\n", d.Number, engine.Printable(string(d.Mode)), DescriptorText(d))
	}
	if more := len(all) - len(shown); more > 0 {
		fmt.Fprintf(w, "  …   %d more, which --values all lists\n", more)
	}
	if err != nil {
		fmt.Fprintf(w, "  The list ends early: %v.\n", err)
	}
}

type jsonDescriptor struct {
	Number    int    `json:"fd"`
	Kind      string `json:"kind"`
	Name      string `json:"name,omitempty"`
	Mode      string `json:"mode,omitempty"`
	Local     string `json:"local,omitempty"`
	Remote    string `json:"remote,omitempty"`
	Processes []int  `json:"processes,omitempty"`
	Text      string `json:"text"`
}

func (r *Report) jsonDescriptors() (list []jsonDescriptor) {
	all, _ := r.snapshot.Descriptors()
	for _, d := range all {
		j := jsonDescriptor{d.Number, string(d.Kind), d.Name, string(d.Mode), d.Local, d.Remote, nil, DescriptorText(d)}
		for _, peer := range d.Peers {
			j.Processes = append(j.Processes, peer.PID)
		}
		list = append(list, j)
	}
	return list
}
