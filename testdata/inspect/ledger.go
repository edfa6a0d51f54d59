package inspect

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/lab"
)

// BuildLedger builds the program in testdata/files, in a folder of its own, with a command such as "gcc -g".
func BuildLedger(t testing.TB, compiler string) string {
	t.Helper()
	dir, command := t.TempDir(), strings.Fields(compiler)
	lab.Run(t, dir, append(command, "-c", lab.Source("files/main.c"), lab.Source("files/ledger.c"))...)
	lab.Run(t, dir, append(command, "-o", "ledger", "main.o", "ledger.o")...)
	return filepath.Join(dir, "ledger")
}

// Ledger is what Crash gives for that program when nothing is missing. Its optimised builds may lose values, so build it with -O0.
const Ledger = `parent_id:3 post:7 settle:6 main:11 amount=42 total=292 days=21 name="savings" standing=OPEN history=30`

// Crash sums up the frames and values of the ledger's crash.
func Crash(s *engine.Snapshot) string {
	var words []string
	stack := s.Threads()[0].Stack()
	if stack.Len() < 4 {
		return Functions(s.Threads()[0])
	}
	for i := range 4 {
		words = append(words, stack.Place(i).Function+":"+strconv.Itoa(stack.Place(i).Line))
	}
	name := Value(stack.Frame(1), "account/name")
	return strings.Join(append(words,
		"amount="+Value(stack.Frame(1), "amount"), "total="+Value(stack.Frame(1), "total"), "days="+Value(stack.Frame(2), "days"),
		"name="+name[max(0, strings.IndexByte(name, '"')):], "standing="+Value(stack.Frame(3), "account/standing"), "history="+Value(stack.Frame(3), "account/history/[2]"),
	), " ")
}
