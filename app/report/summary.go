package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cairn/app/ordered"
	"cairn/engine"
)

// Crowd is how many tasks must wait at one place to be named.
const Crowd = 1000

// Remark is a sentence about a snapshot that claims no fault, and a thread that it is about.
type Remark struct {
	Text   string
	Thread *engine.Thread
}

// Summary sums up a snapshot in which nothing crashed and nothing is found, and in any names the crowds of tasks.
// It reads all stacks.
func Summary(s *engine.Snapshot) (remarks []Remark) {
	if threads := s.Threads(); s.Crash == nil && len(s.Findings()) == 0 && len(threads) > 0 {
		remarks = append(remarks, Remark{Text: "No deadlock or fault is found. " + activities(threads)})
	}
	tasks, _ := s.Tasks()
	if len(tasks) < Crowd {
		return remarks
	}
	type spot struct {
		place                *engine.Place
		state, creator, noun string
	}
	spotOf := func(t *engine.Thread) (at spot) {
		if stack := t.Stack(); stack.Len() > 0 && t.KernelThread() == nil {
			at = spot{stack.Place(stack.Focus()), t.State, t.Creator, t.Noun()}
		}
		return at
	}
	const mostNamed = 3
	crowds := gather(tasks, func(t *engine.Thread) spot { return spotOf(t) })
	for _, crowd := range crowds[:min(len(crowds), mostNamed)] {
		at := spotOf(crowd[0])
		if len(crowd) < Crowd || at.place == nil {
			continue
		}
		text := fmt.Sprintf("%d %ss wait in %s", len(crowd), at.noun, at.place.Title())
		if at.place.File != "" {
			text += " (" + engine.Position(engine.Printable(filepath.Base(at.place.File)), at.place.Line) + ")"
		}
		parts := slices.DeleteFunc([]string{text, at.state, at.creator}, func(part string) bool { return part == "" })
		remarks = append(remarks, Remark{strings.Join(parts, ", ") + ".", crowd[0]})
	}
	return remarks
}

// gather groups threads by a trait, the largest group first.
func gather[T comparable](threads []*engine.Thread, trait func(*engine.Thread) T) [][]*engine.Thread {
	groups := groupBy(threads, trait)
	slices.SortStableFunc(groups, func(a, b []*engine.Thread) int { return len(b) - len(a) })
	return groups
}

// groupBy keeps the order of each group's first thread.
func groupBy[T comparable](threads []*engine.Thread, trait func(*engine.Thread) T) (groups [][]*engine.Thread) {
	position := map[T]int{}
	for t, k := range ordered.Map(threads, trait) {
		if _, seen := position[k]; !seen {
			position[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], t)
	}
	return groups
}

// activities says in a sentence what most threads are doing.
func activities(threads []*engine.Thread) string {
	const mostNamed = 4
	doing := func(t *engine.Thread) string { return cmp.Or(t.Waiting(), t.State, "in no system call") }
	if len(threads) == 1 {
		return "Its only thread is " + doing(threads[0]) + "."
	}
	groups, rest := gather(threads, doing), len(threads)
	if len(groups) == 1 {
		return fmt.Sprintf("All %d threads are %s.", rest, doing(threads[0]))
	}
	var parts []string
	for _, g := range groups[:min(len(groups), mostNamed)] {
		parts, rest = append(parts, fmt.Sprint(len(g), " ", doing(g[0]))), rest-len(g)
	}
	if rest > 0 {
		parts = append(parts, fmt.Sprint(rest, " otherwise"))
	}
	return fmt.Sprintf("Of %d threads: %s.", len(threads), strings.Join(parts, "; "))
}

// summary is for a report of all threads.
func (r *Report) summary() (sentences []string) {
	if r.Thread != "all" {
		return nil
	}
	for _, remark := range Summary(r.snapshot) {
		sentences = append(sentences, remark.Text)
	}
	return sentences
}
