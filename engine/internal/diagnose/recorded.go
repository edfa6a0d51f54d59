package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// Recorded is an earlier stack that a sanitizer's report lists.
type Recorded struct {
	Event  string // Such as "freed".
	Thread string // As the sanitizer numbers them: T0 is the first.
	Places []*stack.Place
}

var recordedStack = pattern(`(?m)^(?:(?:previously )?(freed|allocated) by thread (T\d+)|Thread (T\d+).* (created) by ).*here:\n((?: +#.*\n)+)`)

// RecordedStacks reads those of the report with which AddressSanitizer is ending the program, if it is.
func (c *Case) RecordedStacks() (all []*Recorded) {
	if c.Process.Signal == nil || len(c.Threads) == 0 || !isSanitizerDying(c.Threads[0], 0) {
		return nil
	}
	for _, match := range recordedStack().FindAllStringSubmatch(c.sanitizerReport(), -1) {
		all = append(all, &Recorded{Event: match[1] + match[4], Thread: match[2] + match[3], Places: c.recordedPlaces(match[5])})
	}
	return all
}

var recordedFrame = pattern(`#\d+ 0x([0-9a-f]+)( in )?`)

// recordedPlaces describes a report's addresses, each of which lies within its call.
// A report that has names repeats an address for each call that was inlined there, and so does recursion.
func (c *Case) recordedPlaces(lines string) (places []*stack.Place) {
	matches := recordedFrame().FindAllStringSubmatch(lines, -1)
	for len(matches) > 0 {
		addr, _ := strconv.ParseUint(matches[0][1], 16, 64)
		here, taken := c.PlacesAt(arch.PC{Addr: arch.Addr(addr)}, stack.Normal), 1
		for matches[0][2] != "" && taken < min(len(here), len(matches)) && matches[taken][1] == matches[0][1] {
			taken++
		}
		places, matches = append(places, here...), matches[taken:]
	}
	return places
}

// addRecorded makes evidence of the stacks that a runtime has made of the report.
func (c *Case) addRecorded(finding *Finding) {
	tasks, _ := c.AllTasks()
	joint := ", on memory"
	for _, task := range tasks {
		r, isRecorded := task.Task.Record.(*Recorded)
		if !isRecorded || task.Len() == 0 || r.Event == "created" {
			continue
		}
		own := max(0, slices.IndexFunc(r.Places, func(p *stack.Place) bool { return !p.Library }))
		finding.Add(task, own, "The memory was %s in %s, by thread %s", r.Event, Where(task.Frame(own)), r.Thread)
		finding.Claim, joint = fmt.Sprintf("%s%s %s in %s", finding.Claim, joint, r.Event, Where(task.Frame(own))), " and"
	}
}

var (
	inBlockOrGlobal = pattern(`(?m)^0x[0-9a-f]+ (is located .*?)(?: \[0x.*| \(0x.*\)(?: of size \d+)?)?$`)
	inFrame         = pattern(`(?m)^ +\[\d+, \d+\) (.* <== .*)$`)
)

// whereabouts gives the lines of a report that say what an address belongs to.
func whereabouts(report string) (said []string) {
	for _, match := range [][]string{inBlockOrGlobal().FindStringSubmatch(report), inFrame().FindStringSubmatch(report)} {
		if match != nil {
			said = append(said, strings.Replace(match[1], "is located", "the address is", 1))
		}
	}
	return said
}
