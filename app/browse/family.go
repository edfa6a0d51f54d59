package browse

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"cairn/app/browse/panes"
	"cairn/app/browse/view"
	"cairn/app/browse/work"
	"cairn/app/prose"
	"cairn/app/report"
	"cairn/app/target"
	"cairn/engine"
)

// Family is several processes in one tab: their groups, their waits on each other, and one picture of their stacks.
// Each opens in a tab of its own.
type Family struct {
	Page
	Taken time.Time

	workspace       *Workspace
	target          target.Target
	tree            *view.Tree
	taking, opening *work.Task
	taken
	opened map[int]*Tab // By PID.
}

// taken is one round of snapshots.
type taken struct {
	*engine.Family
	groups []report.Kin
	waits  []engine.Wait
}

// attachFamily adds the tab once the snapshots are there.
func (w *Workspace) attachFamily(processes target.Target) {
	processes.Options = w.withSettings(processes.Options)
	f := &Family{workspace: w, target: processes}
	f.tree = f.newTree(w.Jobs)
	f.take(func() { w.addTab(&Tab{page: &f.Page, family: f}) })
}

// Renew takes new snapshots. The members that are open in tabs of their own stay as they are.
func (f *Family) Renew() { f.take(func() {}) }

func (f *Family) take(then func()) {
	w, label := f.workspace, fmt.Sprint("Attaching to the family of process ", f.target.PID, onHost(f.target.Options))
	w.Message = ""
	w.Jobs.Start(&f.taking, label, func(t *work.Task) func() {
		family, err := f.target.OpenFamily(t)
		if err != nil {
			return func() { w.Fail(label, err) }
		}
		t.OnDropped = func() { w.release(family) }
		defer context.AfterFunc(t, family.Close)()
		graph := panes.MergeFamily(t, family.Members, f.open)
		round := taken{family, report.GroupProcesses(family.Members), family.Waits()}
		return func() {
			if f.Family != nil {
				w.release(f.Family)
			}
			f.taken, f.Graph, f.Taken, f.opened = round, graph, time.Now(), map[int]*Tab{}
			f.show()
			then()
		}
	})
}

func (f *Family) show() {
	round := f.taken
	f.Title = report.Program(round.Members[0]) + ": " + prose.Counted(len(round.Members), "process") + onHost(f.target.Options)
	f.Caption = "In " + prose.Counted(len(round.groups), "group") + " by their stacks, the rarest first"
	f.tree.Load("Listing processes", func(context.Context) (nodes []*view.Node) {
		for i, doing := range report.Doings(round.groups) {
			nodes = append(nodes, f.groupNodes(round.groups[i], doing)...)
		}
		var waits []*view.Node
		for _, wait := range round.waits {
			waits = append(waits, &view.Node{Name: strconv.Itoa(wait.Thread.ID), Row: f.waitRow(wait, true)})
		}
		if waits != nil {
			nodes = append(nodes, view.Section("Waits on other members", waits))
		}
		if round.Problems != nil {
			nodes = append(nodes, view.Section("Not read", view.Warnings(round.Problems)))
		}
		return nodes
	})
}

func (f *Family) groupNodes(kin report.Kin, label string) []*view.Node {
	var members []*view.Node
	for _, member := range kin {
		row := view.Sentence(view.Link.Span(strconv.Itoa(member.PID)), view.Dim.Span("  "+prose.Clip(member.CommandLine, 60)))
		row.Open = func() { f.open(member, nil, 0) }
		members = append(members, &view.Node{Name: strconv.Itoa(member.PID), Row: row})
	}
	first := kin[0]
	doing := view.Plain.Span("  " + label)
	row := view.Sentence((view.Number | view.Bold).Span(prose.Grouped(len(kin))+" ×"), doing)
	node := view.Branch(strconv.Itoa(first.PID), row, false, members)
	if len(kin) == 1 {
		node = members[0]
		node.Cells[0][1] = doing
	}
	nodes := []*view.Node{node}
	for _, finding := range first.Findings() {
		row := view.Note(view.Danger, "● "+finding.Summary)
		row.Open = members[0].Open
		nodes = append(nodes, &view.Node{Name: node.Name + finding.Summary, Row: row})
	}
	return nodes
}

// waitRow leads to what a thread waits on. In the family's own list it leads to the thread too.
func (f *Family) waitRow(wait engine.Wait, listed bool) view.Row {
	const mostLinks = 4
	waiter := view.Plain.Prose(prose.Capitalised(wait.Thread.Title()))
	if listed {
		waiter = view.Link.Prose(fmt.Sprint("Process ", wait.Member.PID)).Linked(func() { f.open(wait.Member, wait.Thread, panes.OwnFrame) })
	}
	row := view.Sentence(waiter, view.Plain.Prose(" waits "+wait.Text+"."))
	to := func(other *engine.Snapshot) func() { return func() { f.open(other, wait.Holder, panes.OwnFrame) } }
	row.Open = to(wait.On[0])
	for _, other := range wait.On[:min(len(wait.On), mostLinks)] {
		row.Cells[0] = append(row.Cells[0], view.Plain.Prose("   "), view.Link.Prose(fmt.Sprint("Go to ", other.PID)).Linked(to(other)))
	}
	return row
}

// leads gives the rows by which a member's own tab leads to those that it waits on.
func (f *Family) leads(member *engine.Snapshot) (rows []view.Row) {
	const mostLeads = 3
	for _, wait := range f.waits {
		if wait.Member == member && len(rows) < mostLeads {
			rows = append(rows, f.waitRow(wait, false))
		}
	}
	return rows
}

// open turns to a member's tab, and to a frame of thread unless that is nil.
func (f *Family) open(member *engine.Snapshot, thread *engine.Thread, frame int) {
	w := f.workspace
	reveal := func(tab *Tab) {
		w.Show(tab)
		if thread != nil && tab.session.Baseline == nil {
			tab.session.SelectFrame(thread, frame)
		}
	}
	if f.Family == nil || !slices.Contains(f.Members, member) { // A member's tab has outlasted those snapshots.
		w.attach(member.PID, f.target.Options)
		return
	}
	if tab := f.opened[member.PID]; slices.Contains(w.Tabs, tab) {
		reveal(tab)
		return
	}
	leads := f.leads(member)
	own := func(context.Context) (*engine.Snapshot, error) { return member.Reload(member.Options()) }
	w.acquire(w.Jobs, &f.opening, fmt.Sprint("Opening process ", member.PID), own, func(snapshot *engine.Snapshot) {
		w.addSession(snapshot)
		w.Session().Taken, w.Session().Banner.Leads = f.Taken, leads
		w.Session().Refresh(panes.Banner)
		f.opened[member.PID] = w.Current
		reveal(w.Current)
	})
}
