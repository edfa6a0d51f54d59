package mono_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

const withValues = "--debug=mdb-optimizations"

func dump(t testing.TB, args ...string) string {
	return lab.Dump(t, append([]string{"env", "MONO_DEBUG=no-gdb-backtrace", "mono"}, args...)...)
}

func facts(t *testing.T, core string) []string {
	t.Helper()
	return factsOf(t, inspect.Open(t, core, engine.Options{}))
}

// factsOf lists each managed frame, its variables, their children, and the problems. All stacks must be whole, with no guess.
func factsOf(t testing.TB, snapshot *engine.Snapshot) (facts []string) {
	t.Helper()
	defer snapshot.Close()
	for _, thread := range snapshot.Threads() {
		stack := thread.Stack()
		for i := range stack.Len() {
			f := stack.Frame(i)
			if f.FoundBy.IsGuess() || stack.StoppedEarly != "" {
				t.Errorf("%s is found by %v, in a stack that ends with %q", f.Title(), f.FoundBy, stack.StoppedEarly)
			}
			if f.Kind != engine.JIT {
				continue
			}
			facts = append(facts, fmt.Sprintf("%s at %s:%d", f.Function, filepath.Base(f.File), f.Line))
			if f.ILOffset != nil {
				facts = append(facts, fmt.Sprintf("%s at IL %d", f.Function, *f.ILOffset))
			}
			for _, v := range append(f.Parameters(), f.Locals()...) {
				facts = append(facts, fmt.Sprintf("%s %s = %s%s", v.Type, v.Name, v.Text, v.Unavailable))
				for _, child := range v.Children(0, 10) {
					facts = append(facts, fmt.Sprintf("%s %s = %s", v.Name, child.Name, child.Text))
				}
			}
		}
	}
	return append(facts, snapshot.Problems()...)
}

func expect(t *testing.T, facts []string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !slices.Contains(facts, want) {
			t.Errorf("want %q", want)
		}
	}
	if t.Failed() {
		t.Fatalf("among:\n%s", strings.Join(facts, "\n"))
	}
}

var (
	bankLines = []string{
		"Bank.Vault<double>.Keep<string> at Bank.cs:31", "Bank.Ledger.Audit at Bank.cs:67", "Bank.Ledger.Main at Bank.cs:89",
		"Bank.Ledger.Idle at Bank.cs:77", "System.Threading.Thread.Sleep at .:0",
	}
	bankValues = []string{
		"Bank.Vault<double> this = {kept = 1.5}", `System.Collections.Generic.KeyValuePair<double, string> pair = {key = 1.5, value = "tag"}`,
		`account Owner = "Zoë \"Z\"\n"`, `account Balance = {Cents = -250, Currency = "EUR"}`, "account id = 7",
		`Bank.Money fee = {Cents = 99, Currency = "USD"}`, "ref int count = 42", "Bank.State state = Frozen", "double boxed = 6.5",
		"int turn = 2", "bool sure = true", "char mark = 'é'", "sbyte small = -3", "ulong large = 18446744073709551615", "float rate = 0.25",
		"Bank.Rights rights = Read | Admin", "System.DayOfWeek day = Friday", "int[] amounts = {10, 20, 30}", "grid [1,0] = 4",
		`fees [0] = {Cents = 99, Currency = "USD"}`, `System.Collections.Generic.List<string> names = {"a", null}`,
		"System.Nullable<int> maybe = {hasValue = true, value = 4}", "int seat = 12",
	}
)

func TestValues(t *testing.T) {
	for _, symbols := range []string{"mdb", "pdb", "embedded"} {
		t.Run(symbols, func(t *testing.T) {
			t.Parallel()
			got := facts(t, dump(t, withValues, lab.Assembly(t, "runtimes/Bank.cs", symbols)))
			expect(t, got, slices.Concat(bankLines, bankValues, []string{"(wrapper managed-to-native) Bank.Ledger.abort at .:0"})...)
			if slices.Contains(got, "int gone = 1") {
				t.Error("a local is shown outside its block")
			}
		})
	}
}

func TestWithoutValues(t *testing.T) {
	t.Parallel()
	exe := lab.Assembly(t, "runtimes/Bank.cs", "mdb")
	for _, args := range [][]string{{exe}, {"--debug", exe}, {exe, "domain"}} {
		expect(t, facts(t, dump(t, args...)), append(bankLines, "string tag = Mono records it only when run with "+withValues)...)
	}
	lab.Run(t, filepath.Dir(exe), "mono", "--aot", exe)
	expect(t, facts(t, dump(t, exe)), append(bankLines, "int seat = the method is precompiled; run mono with -O=-aot "+withValues)...)
}

func TestDamagedFiles(t *testing.T) {
	t.Parallel()
	exe := lab.Assembly(t, "runtimes/Ledger.cs", "mdb")
	core, mdb := dump(t, withValues, exe), exe+".mdb"
	parameters := []string{"int depth = 3", "long total = 9000001000", `string reason = "rent/Ada"`, `this owner = "Ada"`, "Ledger.Audit at IL 11"}
	expect(t, facts(t, core), append(parameters, "Ledger.Audit at Ledger.cs:18", "int code = 333", "long shortfall = 9000000993", "int fee = 4247", "double rate = 530.25")...)

	if err := os.Truncate(mdb, 150); err != nil {
		t.Fatal(err)
	}
	expect(t, facts(t, core), append(parameters, "Ledger.Audit at .:0", "int V_0 = 333", "The symbol file "+mdb+" is cut short or damaged, so some methods have no lines or names of locals.")...)

	other := lab.Assembly(t, "runtimes/Bank.cs", "mdb")
	lab.Run(t, ".", "cp", other+".mdb", mdb)
	expect(t, facts(t, core), append(parameters, "int V_0 = 333", mdb+" is not used: it belongs to another build of the assembly.")...)
}

func TestRebuiltAssembly(t *testing.T) {
	t.Parallel()
	exe := lab.Assembly(t, "runtimes/Bank.cs", "mdb")
	core := dump(t, withValues, exe)
	lab.Run(t, ".", "cp", lab.Assembly(t, "runtimes/Ledger.cs", "mdb"), exe)
	expect(t, facts(t, core), "int arg0 = 12", "(method 0x0600000b of Bank.exe) at .:0", exe+" is not used: it is another build than the one that ran.")
}

func TestAttached(t *testing.T) {
	t.Parallel()
	bank := lab.Start(t, "mono", withValues, lab.Assembly(t, "runtimes/Bank.cs", "mdb"), "wait")
	expect(t, factsOf(t, inspect.Attach(t, bank.PID, engine.Options{})), slices.Concat(bankLines, bankValues)...)
}

// BenchmarkFirstOpen reads all stacks with nothing in the cache.
func BenchmarkFirstOpen(b *testing.B) {
	core := dump(b, withValues, lab.Assembly(b, "runtimes/Bank.cs", "mdb"))
	for b.Loop() {
		b.Setenv("XDG_CACHE_HOME", b.TempDir())
		factsOf(b, inspect.Open(b, core, engine.Options{}))
	}
}

func TestExpressionsArePaths(t *testing.T) {
	t.Parallel()
	frame := inspect.Crashed(t, dump(t, withValues, lab.Assembly(t, "runtimes/Bank.cs", "mdb")), "Bank.Ledger.Audit")
	inspect.Evaluates(t, frame, map[string]string{"fee.Cents": "99", "fee.Cents + 1": "<column 1, fee: a runtime's variable takes no operators...>"})
}
