package diagnose_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

const hardened = " -std=c++17 -g -w -D_GLIBCXX_ASSERTIONS -D_FORTIFY_SOURCE=2 -fstack-protector-strong"

// These hold with either C++ library, optimised or not.
var lastWords = map[string]string{
	"hungry":         "out-of-memory: Memory ran out in hungry (words.cpp:40)... and nothing caught the std::bad_alloc.",
	"missing_file":   `uncaught-exception: ...filesystem_error thrown ... missing_file (words.cpp:42): "filesystem error: .../no/such/ledger.db...]".`,
	"system_failure": `uncaught-exception: ...std::system_error thrown in system_failure (words.cpp:43): "open ledger: Permission denied".`,
	"refusal":        `uncaught-exception: Nothing caught the Refusal thrown in refusal (words.cpp:44), with code = 402, account = "savings".`,
	"overdrawn":      `uncaught-exception: ...Overdrawn thrown in overdrawn (words.cpp:45): "account 7 is overdrawn", with tag = 5.`,
	"worded":         `uncaught-exception: Nothing caught the Worded thrown in worded (words.cpp:46): "the till is closed".`,
	"number":         "uncaught-exception: Nothing caught the int thrown in number (words.cpp:49), with the value 42.",
	"text":           `uncaught-exception: Nothing caught the std::string thrown in text (words.cpp:50): "out of stock".`,
	"own_assertion":  `assertion: An assertion failed in own_assertion (words.cpp:72): "listLength(c->reply) == 0".`,
	"own_panic":      `abort: A fatal error was reported in own_panic (words.cpp:73): "shelf 40 is gone".`,
	"many_numbers":   `abort: A fatal error was reported in many_numbers (words.cpp:78): "all 1 2 3 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 4".`,
	"own_trap":       `assertion: An assertion failed in own_trap (words.cpp:74): "stock >= 0".`,
	"misaligned":     "signal: The processor refused an instruction in misaligned (words.cpp:55), as ...",

	"recovered":      "abort: recovered (words.cpp:54) called abort.",
	"no_handler":     "abort: store_record (words.cpp:70) called abort.",
	"fault_in_check": "null-dereference: Read through a null pointer in assert_sorted (words.cpp:71)...",
}

var lastWordsOfLibstdcxx = map[string]string{
	"subscript":     `assertion: An assertion failed in subscript (words.cpp:36): "__n < this->size()".`,
	"smashed":       `abort: The stack protector found that a buffer on the stack of smashed (words.cpp:39) was overrun: "*** stack smashing ...".`,
	"kept_text":     `uncaught-exception: ...Kept thrown in kept_text (words.cpp:47): "no such customer as Ada Lovelace", with line = 12.`,
	"reworded":      `uncaught-exception: ...Reworded thrown in reworded (words.cpp:48): "timeout after 30 s on port 5432".`,
	"wrong_variant": `uncaught-exception: ...wrong_variant (words.cpp:52): "std::get: wrong index for variant".`,
	"bad_length":    "uncaught-exception: Nothing caught the std::bad_array_new_length thrown in bad_length (words.cpp:41).",
}

func TestLastWords(t *testing.T) {
	exe := lab.Build(t, "findings/words.cpp", "g++ -O2"+hardened)
	expect(t, host, exe, lastWords, lastWordsOfLibstdcxx, map[string]string{
		"fortified":    `abort: A fortified call in fortified (words.cpp:38) would have overrun its buffer: "*** buffer overflow detected ...".`,
		"copy_to_null": "null-dereference: Wrote through a null pointer in copy_to_null (words.cpp:56).",
	})
	t.Run("a long message", func(t *testing.T) {
		f := inspect.Open(t, lab.Dump(t, exe, "lengthy"), engine.Options{}).Findings()[0]
		inspect.Match(t, "summary", f.Summary, `...: "first line\nxxx...xxx … xxx...xxx\nlast line".`)
		if utf8.RuneCountInString(f.Summary) > 350 || f.Message != `first line\n`+strings.Repeat("x", 3000)+`\nlast line` {
			t.Errorf("the summary is %q, and the message %q", f.Summary, f.Message)
		}
	})
	t.Run("members are secret", func(t *testing.T) {
		f := inspect.Open(t, lab.Dump(t, exe, "refusal"), engine.Options{}).Findings()[0]
		inspect.Match(t, "redacted", f.Redacted, "Nothing caught the Refusal thrown in refusal (words.cpp:44).")
	})
	t.Run("the focus passes over a handler", func(t *testing.T) {
		stack := inspect.Open(t, lab.Dump(t, exe, "own_assertion"), engine.Options{}).Threads()[0].Stack()
		inspect.Match(t, "focus", stack.Place(stack.Focus()).Function, "own_assertion")
	})
}

func TestLastWordsWithLibcxx(t *testing.T) {
	expect(t, host, lab.Build(t, "findings/words.cpp", "clang++ -stdlib=libc++"+hardened), lastWords)
}

// Each library's ordinary message before an abort is not the reason for that.
var loggers = map[string]map[string]string{
	"GLOG": {
		"fatal":    `abort: A fatal error was reported in fatal (loggers.cpp:9): "shelf 7 is gone".`,
		"check":    `assertion: An assertion failed in check (loggers.cpp:10): "Check failed: count >= 0 (-3 vs. 0) while counting".`,
		"survived": "abort: survived (loggers.cpp:11) called abort.",
	},
	"ABSEIL": {
		"raw":      `abort: A fatal error was reported in raw (loggers.cpp:15): "shelf 7 is gone".`,
		"check":    `assertion: An assertion failed in check (loggers.cpp:...): "Check ...count >= 0 ...while counting".`,
		"survived": "abort: survived (loggers.cpp:26) called abort.",
	},
	"GLIB": {
		"fatal":    `abort: A fatal error was reported in fatal (loggers.cpp:29): "shelf 7 is gone".`,
		"check":    `assertion: An assertion failed in check (loggers.cpp:30): "assertion failed (count >= 0): (-3 >= 0)".`,
		"hungry":   `out-of-memory: Memory ran out in hungry (loggers.cpp:32): "...failed to allocate 1152921504606846975 bytes".`,
		"survived": "abort: survived (loggers.cpp:31) called abort.",
	},
	"QT": {
		"fatal":    `abort: A fatal error was reported in fatal (loggers.cpp:36): "shelf 7 is gone".`,
		"check":    `assertion: An assertion failed in check (loggers.cpp:37): "ASSERT: "count >= 0" in file ...loggers.cpp, line 37".`,
		"survived": "abort: survived (loggers.cpp:38) called abort.",
	},
}

func TestFatalMessagesOfLibraries(t *testing.T) {
	for macro, library := range map[string]string{"GLOG": "", "ABSEIL": "absl_statusor", "GLIB": "glib-2.0", "QT": "Qt5Core"} {
		t.Run(macro, func(t *testing.T) {
			flags := []string{"-lglog"} // Its file for pkg-config needs a libunwind that cannot stand beside libc++'s.
			if library != "" {
				flags = strings.Fields(lab.Run(t, ".", "pkg-config", "--cflags", "--libs", library))
			}
			expect(t, host, lab.Build(t, "findings/loggers.cpp", "g++ -g -w -fPIC -D"+macro, flags...), loggers[macro])
		})
	}
}

func checkSanitizersReports(t *testing.T, compiler string) {
	t.Helper()
	const options = "abort_on_error=1:halt_on_error=1:disable_coredump=0:unmap_shadow_on_exit=1:color=always"
	t.Setenv("UBSAN_OPTIONS", options)
	expect(t, host, lab.Build(t, "findings/undefined.c", compiler+" -g -fsanitize=undefined -fno-sanitize-recover=all"), map[string]string{
		"product":   `sanitizer: ...mul-overflow in product (undefined.c:14): "signed integer overflow: ... cannot be represented in type 'int'".`,
		"subscript": `sanitizer: ...out-of-bounds in subscript (undefined.c:17): "index ... out of bounds for type 'char...[12]'".`,
		"member":    `sanitizer: ...in member (undefined.c:18): "member access within null pointer of type 'struct account'".`,
	})
	exe := lab.Build(t, "findings/undefined.c", compiler+" -g -fsanitize=address")
	for _, symbolize := range []string{"0", "1"} {
		t.Setenv("ASAN_OPTIONS", options+":symbolize="+symbolize)
		s := inspect.Open(t, lab.Dump(t, exe, "closed"), engine.Options{})
		var stacks []string
		for _, e := range s.Findings()[0].Evidence[1:] {
			stacks = append(stacks, e.Text+": "+string(e.Thread.Stack().Place(e.Frame).Kind)+" "+inspect.Functions(e.Thread))
		}
		inspect.Match(t, "stacks", strings.Join(stacks, "\n"),
			"The memory was freed in close_account (undefined.c:24), by thread T1: recorded ...free close_account...\n"+
				"The memory was allocated in make (undefined.c:22), by thread T0: recorded ...malloc make open_account open_account open_account closed main...")
	}
	expect(t, host, exe, map[string]string{"local": `sanitizer: ...stack-buffer-overflow in local (undefined.c:20): "WRITE of size 1 ...'name' ...".`})
}

func TestSanitizersReports(t *testing.T) {
	checkSanitizersReports(t, "gcc")
	checkSanitizersReports(t, "clang-22")
}
