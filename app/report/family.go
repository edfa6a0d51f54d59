package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/app/prose"
	"cairn/engine"
)

// Kin is the processes of a family that run one program, and whose threads stand at the same places.
type Kin []*engine.Snapshot

// GroupProcesses gathers a family's members. Those with a finding come first, and then the rarest, which say the most.
func GroupProcesses(members []*engine.Snapshot) (groups []Kin) {
	for _, kin := range groupBy(members, likeness) {
		groups = append(groups, kin)
	}
	slices.SortStableFunc(groups, func(a, b Kin) int {
		return cmp.Or(min(len(b[0].Findings()), 1)-min(len(a[0].Findings()), 1), len(a)-len(b))
	})
	return groups
}

// likeness sums up a process's distinct stacks, by names and lines, as each process may have its code at other addresses.
func likeness(s *engine.Snapshot) [sha256.Size]byte {
	tasks, _ := s.Tasks()
	stacks, seen := []string{s.Executable}, map[engine.StackKey]bool{}
	for _, thread := range slices.Concat(s.Threads(), tasks) {
		stack := thread.Stack()
		if seen[stack.Key()] {
			continue
		}
		seen[stack.Key()] = true
		hash := sha256.New()
		for i := range stack.Len() {
			if place := stack.Place(i); !stack.Hidden(i) {
				fmt.Fprintln(hash, nameOf(place), place.Line)
			}
		}
		stacks = append(stacks, string(hash.Sum(nil)))
	}
	for _, finding := range s.Findings() {
		stacks = append(stacks, finding.Kind)
	}
	slices.Sort(stacks)
	return sha256.Sum256([]byte(strings.Join(slices.Compact(stacks), "\x00")))
}

// Program names the program of a snapshot.
func Program(s *engine.Snapshot) string {
	if s.Executable == "" {
		return "?"
	}
	return engine.Printable(filepath.Base(s.Executable))
}

// Doings says where each group's first thread stands, and how those differ that stand in the same place.
func Doings(groups []Kin) (labels []string) {
	var stacks []*engine.Stack
	for _, kin := range groups {
		stacks, labels = append(stacks, kin[0].Threads()[0].Stack()), append(labels, Program(kin[0])+": "+doing(kin[0]))
	}
	for i, difference := range TellApart(stacks, func(i int) string { return labels[i] }) {
		labels[i] = strings.TrimSuffix(labels[i]+", "+difference, ", ")
	}
	return labels
}

func doing(s *engine.Snapshot) string {
	thread := s.Threads()[0]
	stack, text := thread.Stack(), "no stack"
	if stack.Len() > 0 {
		place := stack.Place(stack.Focus())
		text = place.Title()
		if place.File != "" {
			text += " (" + Whereabouts(place) + ")"
		}
	}
	if thread.Syscall != "" {
		text += ", in " + thread.Syscall
	}
	return text
}

// Family is the chosen parts of several processes.
type Family struct {
	Options
	family  *engine.Family
	reports map[*engine.Snapshot]*Report
	members []*engine.Snapshot // Those that have what the options name.
	skipped []string
}

// NewFamily is New for each member. It fails only where the options name what none of them has.
func NewFamily(family *engine.Family, options Options) (*Family, error) {
	f := &Family{Options: options, family: family, reports: map[*engine.Snapshot]*Report{}}
	var failure error
	for _, member := range family.Members {
		r, err := New(member, options)
		if err != nil {
			failure = err
			if _, numeric := strconv.Atoi(options.Thread); numeric != nil { // One thread is only ever in one process.
				f.skipped = append(f.skipped, fmt.Sprintf("Process %d is left out: %v.", member.PID, err))
			}
			continue
		}
		f.reports[member], f.members = r, append(f.members, member)
	}
	if f.members == nil {
		return nil, failure
	}
	return f, nil
}

// Problems says what the report lacks, once for all the members that lack it. It is complete once the report is written.
func (f *Family) Problems() []string {
	var texts []string
	having := map[string]Kin{}
	for _, member := range f.members {
		for _, text := range f.reports[member].Problems() {
			if having[text] == nil {
				texts = append(texts, text)
			}
			having[text] = append(having[text], member)
		}
	}
	for i, text := range texts {
		texts[i] = having[text].String() + ": " + text
	}
	return slices.Concat(f.family.Problems, f.skipped, texts)
}

// String names the processes, as in "Processes 7, 8, 9".
func (k Kin) String() string {
	if len(k) == 1 {
		return fmt.Sprint("Process ", k[0].PID)
	}
	return "Processes " + k.IDs()
}

// IDs lists the first few.
func (k Kin) IDs() string {
	const listed = 8
	var ids []string
	for _, member := range k[:min(len(k), listed)] {
		ids = append(ids, strconv.Itoa(member.PID))
	}
	if more := len(k) - len(ids); more > 0 {
		ids = append(ids, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(ids, ", ")
}

func (f *Family) overview(groups []Kin, discreet bool) (lines []string) {
	lines = append(lines, fmt.Sprintf("%s, in %s by their stacks", prose.Counted(len(f.members), "process"), prose.Counted(len(groups), "group")))
	for i, doing := range Doings(groups) {
		kin := groups[i]
		lines = append(lines, fmt.Sprintf("  %d × %s: %s", len(kin), doing, kin.IDs()))
		for _, finding := range kin[0].Findings() {
			lines = append(lines, "      "+map[bool]string{false: finding.Summary, true: finding.Redacted}[discreet])
		}
	}
	const mostWaits = 40
	waits := f.family.Waits()
	if len(waits) > 0 {
		lines = append(lines, "", "Waits on other members")
	}
	for _, wait := range waits[:min(len(waits), mostWaits)] {
		if discreet { // Paths and peers may be secret.
			wait.Text = "for " + strings.ToLower(Kin(wait.On).String())
		}
		lines = append(lines, fmt.Sprintf("  Process %d, %s, waits %s", wait.Member.PID, wait.Thread.Title(), wait.Text))
	}
	if more := len(waits) - mostWaits; more > 0 {
		lines = append(lines, fmt.Sprintf("  … and %d more, which the JSON has", more))
	}
	return lines
}

// writeGroups writes the first member of each group, or every member where all values or an expression's are wanted.
func (f *Family) writeGroups(w io.Writer, groups []Kin, heading string, write func(*Report, io.Writer) error) error {
	for _, kin := range groups {
		shown := kin[:1]
		if f.Values == AllValues || len(f.Eval) > 0 {
			shown = kin
		}
		for _, member := range shown {
			title := Kin{member}.String()
			if len(shown) < len(kin) {
				title += ", and with the same stacks " + kin[1:].IDs()
			}
			fmt.Fprintf(w, heading, title)
			if err := write(f.reports[member], w); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteText writes the groups and the waits between members, and then the stacks of each group.
func (f *Family) WriteText(to io.Writer) error {
	w, groups := bufio.NewWriter(to), GroupProcesses(f.members)
	fmt.Fprintln(w, strings.Join(f.overview(groups, false), "\n"))
	return cmp.Or(f.writeGroups(w, groups, "\n== %s\n", (*Report).WriteText), w.Flush())
}

// WriteMarkdown is WriteText as a bug report.
func (f *Family) WriteMarkdown(to io.Writer) error {
	w, groups := bufio.NewWriter(to), GroupProcesses(f.members)
	var out strings.Builder
	section(&out, "Processes", f.overview(groups, f.Values != AllValues))
	section(&out, "Not read", f.family.Problems)
	w.WriteString(strings.TrimSuffix(out.String(), "\n"))
	return cmp.Or(f.writeGroups(w, groups, "\n## %s\n\n", (*Report).WriteMarkdown), w.Flush())
}

type jsonWait struct {
	PID    int    `json:"pid"`
	Thread int    `json:"thread"`
	Text   string `json:"text"`
	On     []int  `json:"on"`
	Holder int    `json:"holder,omitempty"`
}

// WriteJSON writes every member's report, a parent before its children.
func (f *Family) WriteJSON(to io.Writer) error {
	w := bufio.NewWriterSize(to, 64<<10)
	fmt.Fprintf(w, `{"schema":%d,"processes":[`+"\n", Schema)
	var tail struct {
		Groups   [][]int    `json:"groups"`
		Waits    []jsonWait `json:"waits,omitempty"`
		Problems []string   `json:"problems,omitempty"`
	}
	for _, kin := range GroupProcesses(f.members) {
		tail.Groups = append(tail.Groups, kin.pids())
	}
	for i, member := range f.members {
		if i > 0 {
			w.WriteString(",")
		}
		w.WriteString(" ") // By this, triage tells a member's report from one that follows another in a stream.
		if err := f.reports[member].WriteJSON(w); err != nil {
			return err
		}
	}
	for _, wait := range f.family.Waits() {
		j := jsonWait{PID: wait.Member.PID, Thread: wait.Thread.ID, Text: wait.Text, On: Kin(wait.On).pids()}
		if wait.Holder != nil {
			j.Holder = wait.Holder.ID
		}
		tail.Waits = append(tail.Waits, j)
	}
	tail.Problems = slices.Concat(f.family.Problems, f.skipped)
	w.Write(members(tail, "],\n"))
	w.WriteString("}\n")
	return w.Flush()
}

func (k Kin) pids() (pids []int) {
	for _, member := range k {
		pids = append(pids, member.PID)
	}
	return pids
}
