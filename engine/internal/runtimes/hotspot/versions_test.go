//go:build versions

package hotspot_test

import (
	"strconv"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func conda(t *testing.T, release string) jdk {
	return jdk(lab.Conda(t, "openjdk="+release) + "/lib/jvm")
}

func TestVersionsOfJava(t *testing.T) {
	for release, options := range map[string][]string{
		"21": {"-XX:+UseG1GC", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+UnlockExperimentalVMOptions -XX:LockingMode=2"},
		"25": {"-XX:+UseG1GC", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1", "-XX:+UseCompactObjectHeaders", "-XX:+UseParallelGC -XX:-UseCompressedOops"},
	} {
		t.Run(release, func(t *testing.T) {
			j := conda(t, release)
			t.Run("rest", func(t *testing.T) { testShop(t, j, options...) })
			t.Run("virtual", func(t *testing.T) { testVirtual(t, j) })
			t.Run("crowd", func(t *testing.T) { testCrowd(t, j) })
			t.Run("failures", func(t *testing.T) { testFailures(t, j) })
			t.Run("zgc", func(t *testing.T) { testZGC(t, j) })
		})
	}
}

// The JVM is larger than the budget, and is taken whole for the number of its virtual threads.
func testCrowd(t *testing.T, j jdk) {
	const count = 100_000
	crowd := lab.Start(t, j.command(j.compile(t, "-g", "Crowd"), "-Xmx600m -XX:+UseSerialGC", "Crowd", strconv.Itoa(count))...)
	s := inspect.Attach(t, crowd.PID, engine.Options{})
	if tasks, err := s.Tasks(); len(tasks) != count || err != nil || s.Partial() {
		t.Errorf("%d virtual threads, partial %v: %v", len(tasks), s.Partial(), err)
	}
}

func testVirtual(t *testing.T, j jdk) {
	errands := j.compile(t, "-g", "Shop", "Errands", "Fails")
	for _, options := range []string{"-XX:+UseG1GC", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"} {
		s, account := j.atRest(t, errands, "-Xbatch "+options, "Errands", false)
		checkAccount(t, s, account)
		if strings.Contains(options, "Level=1") { // The other compiler may drop its code when a virtual thread first really parks.
			checkCompiled(t, s)
			checkInlined(t, s)
		}
		inspect.Match(t, "deadlocks", deadlocks(s), "ada+bo, left+right")
		inspect.Match(t, "fetch", variables(frameOf(t, s, "parcel", "Errands.fetch")), `parcel="books" weight=8589934592`)
		if task := named(t, s, "parcel"); task.Runtime != "virtual-thread" || named(t, s, "mounted").Runtime != "" {
			t.Errorf("%s is of the runtime %q, or a thread that is mounted is a task", task.Title(), task.Runtime)
		}
		// The outermost frames of a thread that is mounted are still in the heap, and its carrier's follow them.
		mounted := named(t, s, "mounted")
		inspect.Contains(t, inspect.Functions(mounted), "Continuation.enter jdk.internal.vm.Continuation.enterSpecial jdk.internal.vm.Continuation.run ")
		var outermost string
		for _, f := range javaFrames(mounted) {
			if f.Function == "Errands.descend" {
				outermost = variables(f)
			}
		}
		inspect.Match(t, "descend", outermost, `depth=40 label="deep"`)
	}
	inspect.Match(t, "deadlocks", deadlocks(testLargeHeap(t, j, errands, "Errands")), "ada+bo, left+right")
}
