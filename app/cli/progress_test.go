package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"cairn/engine"
)

func TestOnlySlowTasksAreToldOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		tell := progressTo(&log)
		for done := range int64(3) {
			tell(engine.Progress{Task: "Quick"})
			tell(engine.Progress{Task: "Quick", Finished: true})
			tell(engine.Progress{Task: "Slow", Done: done, Total: 3})
			time.Sleep(time.Second)
		}
		if want := "cairn: Slow…\n"; log.String() != want {
			t.Errorf("got %q, want %q", log.String(), want)
		}
	})
}
