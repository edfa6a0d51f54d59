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
	const mostNamed = 3
	for _, crowd := range gather(tasks, spotOf) {
		if at := spotOf(crowd[0]); len(crowd) >= Crowd && at != (spot{}) && len(remarks) <= mostNamed {
			remarks = append(remarks, Remark{fmt.Sprintf("%d %ss wait in %v.", len(crowd), at.noun, at), crowd[0]})
		}
	}
	return remarks
}

// spot is where and why a task waits. Its zero is for one that runs.
type spot struct {
	noun, function, file, state, creator string
	line                                 int
}

func spotOf(t *engine.Thread) spot {
	stack := t.Stack()
	if stack.Len() == 0 || t.KernelThread() != nil || t.State == "runnable" {
		return spot{}
	}
	place := stack.Place(stack.Focus())
	return spot{t.Noun(), place.Title(), place.File, t.State, t.Creator, place.Line}
}

func (s spot) String() string {
	if s.file != "" {
		s.function += " (" + engine.Position(engine.Printable(filepath.Base(s.file)), s.line) + ")"
	}
	return strings.Join(slices.DeleteFunc([]string{s.function, s.state, s.creator}, func(part string) bool { return part == "" }), ", ")
}

// gather groups threads by a trait, the largest group first.
func gather[T comparable](threads []*engine.Thread, trait func(*engine.Thread) T) [][]*engine.Thread {
	groups := groupBy(threads, trait)
	slices.SortStableFunc(groups, func(a, b []*engine.Thread) int { return len(b) - len(a) })
	return groups
}

// groupBy keeps the order of each group's first item.
func groupBy[Item any, T comparable](items []Item, trait func(Item) T) (groups [][]Item) {
	position := map[T]int{}
	for item, k := range ordered.Map(items, trait) {
		if _, seen := position[k]; !seen {
			position[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], item)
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
