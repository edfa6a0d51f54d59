package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"cairn/engine"
)

// signatureFrames is how many of the program's own frames tell one cause from another.
const signatureFrames = 3

// NothingFound is the summary of a snapshot that has no findings.
const NothingFound = "No crash and no deadlock were found."

// Cause gives a core's first finding, and what other cores of the same cause would share with it.
func Cause(s *engine.Snapshot) (summary, signature string) {
	findings := s.Findings()
	if len(findings) == 0 {
		return NothingFound, "nothing found"
	}
	finding, kind := findings[0], findings[0].Kind
	if kind == "signal" && s.Crash != nil { // A running process may be caught in the handler of a trap.
		kind = s.Crash.Signal
	}
	if finding.Cause != "" {
		kind += " (" + finding.Cause + ")"
	}
	var places []string
	for _, thread := range finding.Threads {
		stack := thread.Stack()
		if finding.Kind == "stack-overflow" && finding.Cause == "recursion" { // Where it ran out is chance.
			longest := stack.LongestCycle()
			for i := range longest.Period {
				places = append(places, nameOf(stack.Place(longest.Start+i)))
			}
		} else {
			places = append(places, ownFrames(stack))
		}
	}
	slices.Sort(places)
	return finding.Summary, kind + " in " + strings.Join(slices.Compact(places), ", ")
}

func ownFrames(stack *engine.Stack) string {
	var names []string
	if callee := nativeCallee(stack); callee != nil {
		names = append(names, nameOf(callee))
	}
	managed := false
	for i := stack.Focus(); i < stack.Len() && (len(names) < signatureFrames || !managed); i++ {
		place := stack.Place(i)
		if len(names) == 0 || !place.Library && (len(names) < signatureFrames || place.Language != "") {
			names = slices.Compact(append(names, nameOf(place)))
			managed = managed || place.Language != ""
		}
	}
	return strings.Join(names, " < ")
}

// nativeCallee gives the extension's function that the focus passed over for a script's, or nil.
func nativeCallee(stack *engine.Stack) (callee *engine.Place) {
	if stack.Len() == 0 || stack.Place(stack.Focus()).Kind != engine.Interpreted {
		return nil
	}
	for i := stack.Focus() - 1; i >= 0 && stack.Place(i).Kind != engine.Signal; i-- {
		if place := stack.Place(i); !place.Library && place.Function != "" {
			callee = place
		}
	}
	return callee
}

// clone matches what compilers add to the symbols of a function's copies and parts, and the place in clang's name for a lambda.
var clone = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.(cold|isra|part|constprop|lto_priv|llvm)(\.\d+)?)+$| \[clone .*| at [^()]*:\d+:\d+`)
})

func nameOf(place *engine.Place) string {
	if place.Function == "" && place.Module == nil {
		return "?" // Its address differs from run to run.
	}
	return clone().ReplaceAllString(place.Title(), "")
}
