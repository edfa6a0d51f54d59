package diagnose

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	origin "cairn/engine/internal/debug/plumbing"
	"cairn/engine/internal/stack"
)

// sanitizers are the tools, by the part of their symbols' and their libraries' names.
// One runtime may hold several, and the more particular come first.
var sanitizers = []struct{ mark, name string }{
	{"ubsan", "UndefinedBehaviorSanitizer"}, {"lsan", "LeakSanitizer"}, {"hwasan", "HWAddressSanitizer"},
	{"asan", "AddressSanitizer"}, {"tsan", "ThreadSanitizer"}, {"msan", "MemorySanitizer"},
}

// sanitizer explains an abort by a sanitizer's runtime. ThreadSanitizer also stands in for abort itself, which proves nothing.
func (c *Case) sanitizer(a aborting) (Finding, bool) {
	if !isSanitizerDying(a.Thread, a.start) {
		return Finding{}, false
	}
	functions := plumbingNames(a.Thread, a.start)
	tool, fault := "A sanitizer", faultByFunction(functions)
	for _, known := range sanitizers {
		if slices.ContainsFunc(functions, func(name string) bool { return strings.HasPrefix(name, "__"+known.mark) }) {
			tool = known.name
			break
		}
	}
	var detail string
	if fault == "" {
		if report := c.sanitizerReport(); report != "" {
			tool, fault, detail = parseReport(report)
		}
	} else if a.call >= 0 {
		detail = c.undefinedBehaviour(a, fault)
	}
	own := c.focus(a.Thread) // A fault that it caught is beyond its signal handler.
	finding := NewFinding(Sanitizer, a.Thread, "%s reported %s%s", tool, cmp.Or(fault, "an error"), InOwnFrame(a.Thread, own))
	finding.Message, finding.Cause = detail, strings.TrimSpace(tool+" "+fault)
	finding.Add(a.Thread, own, "%s led to it", Where(a.Frame(own)))
	c.addRecorded(&finding)
	return finding, true
}

func isSanitizerDying(t *stack.Thread, start int) bool {
	for i, frame := range plumbing(t, start) {
		inRuntime := frame.Module != nil && slices.Contains(origin.Sanitizers, origin.Stem(frame.Module.Name))
		stripped := inRuntime && frame.Function == "" && i > start && isAbort(t.Frame(i-1))
		if stripped || frame.Function == "__sanitizer::Die" || frame.Function == "__sanitizer::Abort" {
			return true
		}
	}
	return false
}

// faultByFunction names what was found by the function that reports it, for the tools that keep no text.
func faultByFunction(functions []string) string {
	for _, name := range slices.Backward(functions) {
		check, isUndefined := strings.CutPrefix(strings.TrimPrefix(name, "__ubsan::"), "__ubsan_handle_")
		switch {
		case isUndefined:
			return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(check, "_abort"), "_v1"), "_", "-")
		case name == "__tsan::ReportRace":
			return "a race"
		case name == "__tsan::ReportDeadlock":
			return "lock-order-inversion"
		case strings.HasPrefix(name, "__msan_warning"):
			return "use-of-uninitialized-value"
		case name == "__lsan::HandleLeaks", name == "__lsan::DoLeakCheck":
			return "leaks"
		}
	}
	return ""
}

var colour = pattern("\x1b\\[[0-9;]*m")

// sanitizerReport finds the copy that AddressSanitizer makes of its report before it aborts. No variable leads there,
// but it has pages of its own among the process's latest mappings, and it names the process.
func (c *Case) sanitizerReport() string {
	const page, longest = 4096, 64 << 10
	pages := 1 << 18
	for _, chunk := range slices.Backward(slices.Collect(c.Memory.Filled(0))) {
		if region := c.Memory.RegionAt(chunk.Start); region == nil || !region.Writable || region.Path != "" {
			continue
		}
		for at := int(-chunk.Start % page); at < len(chunk.Data) && pages > 0; pages-- {
			text, _, _ := bytes.Cut(chunk.Data[at:min(at+longest, len(chunk.Data))], []byte{0})
			before, report, found := bytes.Cut(text, []byte("==ERROR: "))
			if pid, _ := strconv.Atoi(string(before[bytes.LastIndexByte(before, '=')+1:])); found && c.isSelf(pid) {
				return colour().ReplaceAllString(string(report), "")
			}
			at += max(len(text)&^(page-1), page)
		}
	}
	return ""
}

// parseReport reads a report from its "Tool: headline" on. The summary has the fault's name, and the next line may have the access.
func parseReport(report string) (tool, fault, detail string) {
	headline, rest, _ := strings.Cut(report, "\n")
	tool, headline, _ = strings.Cut(headline, ": ")
	if _, summary, found := strings.Cut(rest, "SUMMARY: "+tool+": "); found {
		headline, _, _ = strings.Cut(summary, "\n")
	}
	fault, _, _ = strings.Cut(strings.TrimPrefix(headline, "attempting "), " ")
	said := whereabouts(rest)
	if access, _, _ := strings.Cut(rest, "\n"); strings.HasPrefix(access, "READ of size") || strings.HasPrefix(access, "WRITE of size") {
		said = slices.Insert(said, 0, access)
	} else if said == nil && fault != "SEGV" {
		first, _, _ := strings.Cut(report, "\n")
		said = []string{strings.TrimPrefix(first, tool+": ")}
	}
	detail = strings.Join(said, "; ")
	return tool, strings.TrimSuffix(fault, ":"), detail
}
