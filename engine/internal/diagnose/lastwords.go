package diagnose

import (
	"slices"
	"strings"
	"syscall"

	"cairn/engine/arch"
	"cairn/engine/internal/stack"
)

// lastWords is what a function that exists to end the program was told to say.
type lastWords struct {
	kind    Kind
	message string
	cause   string // The constant part of the message.
	handler int
	blamed  int
}

// reporter is a library's function that says something and ends the program.
type reporter struct {
	name string // Or its end, if it begins with ::.
	kind Kind
	read func(*Case, stack.Frame) (message, constant string)
}

// reporters are tried on each frame from the innermost on, so a macro's text comes by way of the function that formats it.
func reporters() []reporter {
	return []reporter{
		{"std::__glibcxx_assert_fail", Assertion, argument(3)},
		{"std::__replacement_assert", Assertion, argument(3)},
		{"::__libcpp_verbose_abort", Assertion, (*Case).libcxxComplaint},
		{"::LogMessageFatal::~LogMessageFatal", Abort, (*Case).logLine},
		{"::LogMessage::~LogMessage", Abort, (*Case).logLine},
		{"::LogMessage::Die", Abort, (*Case).logLine},
		{"::LogMessage::Flush", Abort, (*Case).logLine},
		{"::raw_logging_internal::RawLog", Abort, formatted(3)},
		{"::raw_log_internal::RawLog", Abort, formatted(3)},
		{"google::RawLog__", Abort, formatted(3)},
		{"g_log", Abort, formatted(2)},
		{"g_log_structured_standard", Abort, formatted(5)},
		{"g_assertion_message", Assertion, (*Case).glibAssertion},
		{"QMessageLogger::fatal", Abort, formatted(1)},
		{"QMessageLogger::critical", Abort, formatted(1)},
		{"QMessageLogger::warning", Abort, formatted(1)},
	}
}

func (r reporter) isFunction(name string) bool {
	name = strings.TrimSuffix(name, ".cold")
	switch {
	case r.name == "g_assertion_message": // It has a variant for each macro.
		return strings.HasPrefix(name, r.name)
	case strings.HasPrefix(r.name, "::"):
		return strings.HasSuffix(name, r.name)
	}
	return name == r.name
}

// reporterScopes begin the names of the functions that belong to those libraries.
var reporterScopes = []string{"google::", "absl::", "nglog::", "QMessageLogger::", "qt_", "qAbort", "g_log", "g_assertion_", "_g_log"}

// lastWords finds them in a thread that is ending the program from a frame on, by abort or by a trap.
func (c *Case) lastWords(t *stack.Thread, start int) (w lastWords, found bool) {
	for _, find := range []func(*stack.Thread, int) (lastWords, bool){c.trapReason, c.reported, c.ownHandler} {
		w, found = find(t, start)
		if found {
			break
		}
	}
	lower := strings.ToLower(w.message)
	switch {
	case w.kind == Abort && containsAny(lower, []string{"out of memory", "failed to allocate"}):
		w.kind = OutOfMemory
	case w.kind == Abort && (strings.HasPrefix(w.message, "Check ") || strings.HasPrefix(w.message, "ASSERT")):
		w.kind = Assertion
	}
	return w, found
}

// breakpoint explains a SIGTRAP by which the program ended itself, as GLib does.
func (c *Case) breakpoint(t *stack.Thread) (Finding, bool) {
	if signal := c.Process.Signal; signal.Number == syscall.SIGTRAP && !c.SentByAnother(signal) {
		return c.byLastWords(t, 0)
	}
	return Finding{}, false
}

// Blamed gives the frame from which to look for the one that shows a crash: past a handler of its signal, or of its assertion.
func (c *Case) Blamed(s *stack.Stack) int {
	start := c.Interrupted(s)
	if !s.Thread.Crashed || s.Thread.Task != nil || s.Len() == 0 || s != s.Thread.Stack() {
		return start
	}
	signal := c.Process.Signal
	if !slices.Contains([]syscall.Signal{syscall.SIGABRT, syscall.SIGTRAP, syscall.SIGILL}, signal.Number) || c.SentByAnother(signal) {
		return start
	}
	return c.blamed.Get(func() int {
		if words, found := c.lastWords(s.Thread, start); found {
			return words.blamed
		}
		return start
	})
}

// byLastWords makes a finding of them.
func (c *Case) byLastWords(t *stack.Thread, start int) (Finding, bool) {
	w, found := c.lastWords(t, start)
	if !found {
		return Finding{}, false
	}
	claims := map[Kind]string{
		Assertion: "An assertion failed in %s", Abort: "A fatal error was reported in %s", OutOfMemory: "Memory ran out in %s",
		Sanitizer: "A check of UndefinedBehaviorSanitizer trapped in %s",
	}
	where := Where(t.Frame(w.blamed))
	finding := NewFinding(w.kind, t, claims[w.kind], where)
	finding.Message, finding.Cause = w.message, w.cause
	finding.Add(t, w.blamed, "%s led to it", where)
	if callee := t.Frame(max(w.blamed-1, 0)); w.blamed > w.handler && !strings.HasPrefix(callee.Function, trapMark) {
		finding.Add(t, w.blamed-1, "It called %s", title(callee))
	}
	return finding, true
}

// reported finds one of the reporters among the frames before the program's own.
func (c *Case) reported(t *stack.Thread, start int) (lastWords, bool) {
	known, own := reporters(), 0
	for i := start; i < min(t.Len()-1, start+MaxPlumbing) && t.Frame(i).Kind != stack.Signal; i++ {
		frame := t.Frame(i)
		if at := slices.IndexFunc(known, func(r reporter) bool { return r.isFunction(frame.Function) }); at >= 0 {
			w := lastWords{kind: known[at].kind, handler: i, blamed: c.callerOfLibrary(t, i)}
			w.message, w.cause = known[at].read(c, frame)
			// A logger that was only passing through an ordinary message has not ended the program.
			alwaysEnds := w.kind == Assertion || strings.Contains(strings.ToLower(frame.Function), "fatal")
			if alwaysEnds || w.message != "" && own == 0 {
				return w, true
			}
		}
		if c.isOwn(frame) && frame.Function != "" && !c.isInLibraryOf(t, i, known) {
			own++
			if own > 2 { // The program may have given the library a handler.
				break
			}
		}
	}
	return lastWords{}, false
}

func (c *Case) isOwn(f stack.Frame) bool {
	return !f.Library && !slices.ContainsFunc(reporterScopes, func(scope string) bool { return strings.HasPrefix(f.Function, scope) })
}

// isInLibraryOf reports whether a frame is in the shared library of a reporter that called it.
func (c *Case) isInLibraryOf(t *stack.Thread, index int, known []reporter) bool {
	m := t.Frame(index).Module
	for i := index; i < min(t.Len(), index+MaxPlumbing) && t.Frame(i).Module == m && m != c.Modules.Main(); i++ {
		if slices.ContainsFunc(known, func(r reporter) bool { return r.isFunction(t.Frame(i).Function) }) {
			return true
		}
	}
	return false
}

// callerOfLibrary gives the program's frame that called into the library of a reporter.
func (c *Case) callerOfLibrary(t *stack.Thread, reporter int) int {
	library := t.Frame(reporter).Module
	for i := reporter + 1; i < min(t.Len(), reporter+MaxPlumbing); i++ {
		if frame := t.Frame(i); c.isOwn(frame) && (frame.Module != library || library == c.Modules.Main()) {
			return i
		}
	}
	return reporter + 1
}

// trapMark begins the name of the inlined call in which clang records the reason for a trap: its category, a $ and its text.
const trapMark = "__clang_trap_msg$"

// trapReason reads that, as libc++'s hardening and UBSan's traps leave it.
func (c *Case) trapReason(t *stack.Thread, start int) (lastWords, bool) {
	reason, found := strings.CutPrefix(t.Frame(start).Function, trapMark)
	if !found || start+1 >= t.Len() {
		return lastWords{}, false
	}
	category, text, _ := strings.Cut(reason, "$")
	w := lastWords{kind: Assertion, message: withoutPlace(strings.TrimSuffix(text, `\n`)), handler: start, blamed: OwnFrame(t, start+1)}
	w.cause = w.message
	if strings.Contains(category, "Sanitizer") {
		w.kind = Sanitizer
	}
	return w, true
}

var libcxxPlace = pattern(`^\S+:\d+: (libc\+\+ Hardening(:| )\s*)?`)

// withoutPlace takes libc++'s own file and line off one of its messages.
func withoutPlace(message string) string {
	return strings.TrimSpace(libcxxPlace().ReplaceAllString(message, ""))
}

func (c *Case) libcxxComplaint(f stack.Frame) (message, constant string) {
	message, _ = formatted(0)(c, f)
	return withoutPlace(message), withoutPlace(message)
}

var glibPrefix = pattern(`^.*?ERROR:.*?:\d+:(.*?: )?`)

// glibAssertion reads the copy that GLib keeps for debuggers, which is "domain:ERROR:file:line:function: message".
func (c *Case) glibAssertion(f stack.Frame) (message, constant string) {
	text := c.text(c.Memory.Field(f.Module.AddressOf("__glib_assert_msg"), 0))
	message = glibPrefix().ReplaceAllString(text, "")
	constant, _, _ = strings.Cut(message, "): ") // The values follow.
	return message, constant
}

var fatalPrefix = pattern(`^F\d{4,8} \d\d:\d\d:\d+\.\d+ +\w+ [^\]\s]+:\d+\] `)

var failedCheck = pattern(`^Check failed: \S+( [<>=!]=? \S+)?`)

// logLine finds the line that glog or Abseil has formatted. The message is an object in its caller's frame, which points to its data,
// and that has the text near its start or points to it. Only a fatal line begins with an F.
func (c *Case) logLine(f stack.Frame) (message, constant string) {
	const dataWords = 48
	t, word, prefix := f.Stack.Thread, arch.Addr(c.Arch.WordSize), fatalPrefix()
	caller := t.Frame(c.callerOfLibrary(t, f.Index))
	for at := f.SP; at < min(caller.CFA, f.SP+1<<16); at += word {
		data := c.Memory.Field(at, 0)
		if c.Memory.Held(data) == nil {
			continue
		}
		places := []arch.Addr{data + 4} // glog's follows a copy of errno.
		for i := range dataWords {
			places = append(places, c.Memory.Field(data, i))
		}
		for _, place := range places {
			if start := c.Memory.Held(place); len(start) > 0 && start[0] == 'F' && prefix.MatchString(c.text(place)) {
				message = strings.TrimSpace(prefix.ReplaceAllString(c.text(place), ""))
				return message, failedCheck().FindString(message)
			}
		}
	}
	return "", ""
}

// text reads a C string, or gives "".
func (c *Case) text(addr arch.Addr) string {
	text, _, _ := c.Memory.CString(addr, MaxMessage)
	return text
}

// constant reads a string that lies in read-only memory, or gives "".
func (c *Case) constant(addr arch.Addr) string {
	if region := c.Memory.RegionAt(addr); region == nil || region.Writable || c.Modules.At(addr) == nil {
		return ""
	}
	return c.text(addr)
}

// argument makes the reader of a function that is passed its text.
func argument(position int) func(*Case, stack.Frame) (string, string) {
	return func(c *Case, f stack.Frame) (message, constant string) {
		addr, _ := passedTo(f, position)
		return c.text(arch.Addr(addr)), c.constant(arch.Addr(addr))
	}
}

// passedTo gives a word that a function was passed, by its code or else by its debug information.
func passedTo(f stack.Frame, position int) (word uint64, known bool) {
	if f.Kind != stack.Inlined {
		if word, known := f.Argument(position); known {
			return word, true
		}
	}
	if parameters := f.Parameters(); position < len(parameters) {
		return wordOf(parameters[position])
	}
	return 0, false
}
