package browse

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"cairn/app/browse/view"
	"cairn/app/browse/work"
)

// bench is a workspace whose answers wait until the test takes them.
type bench struct {
	*Workspace
	answers chan func()
}

func newBench(settings string) bench {
	answers := make(chan func(), 100)
	return bench{New(func(answer func()) { answers <- answer }, nil, settings), answers}
}

// settle takes answers until all work has ended or is blocked.
func (b bench) settle() {
	for synctest.Wait(); len(b.answers) > 0; synctest.Wait() {
		(<-b.answers)()
	}
}

func TestALateAnswerIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, release := newBench(""), make(chan bool)
		list := view.List{Jobs: b.Jobs}
		var events []string
		list.Load("Reading", func(t *work.Task) func() {
			<-release
			t.OnDropped = func() { events = append(events, "dropped") }
			return func() { list.Reset(view.Note(view.Plain, "old")) }
		})
		list.Load("Reading", func(*work.Task) func() { return func() { list.Reset(view.Note(view.Plain, "new")) } })
		b.settle()
		close(release)
		b.settle()
		if list.Row(0).String() != "new" || !slices.Equal(events, []string{"dropped"}) || !b.Jobs.Idle() {
			t.Errorf("the list shows %q, after %v", list.Row(0), events)
		}
	})
}

func TestPatienceOutlastsAQuestionButNotGivingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench("")
		ask := func() (patience context.Context) {
			b.Jobs.Request("Asking", func(t *work.Task) func() { patience = work.Patience(t); return nil })
			b.settle()
			return patience
		}
		first, second := ask(), ask()
		lasted := first.Err() == nil
		b.Jobs.GiveUp()
		if third := ask(); !lasted || first.Err() == nil || second.Err() == nil || third.Err() != nil {
			t.Errorf("it lasted: %v; then it was %v and %v, and the next %v", lasted, first.Err(), second.Err(), third.Err())
		}
	})
}

func TestSlowWorkIsShownAndCanBeCancelledAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, tries := newBench(""), 0
		list := view.List{Jobs: b.Jobs}
		list.Reset(view.Note(view.Plain, "old"))
		list.Load("Reading", func(t *work.Task) func() {
			tries++
			if tries == 1 {
				<-t.Done()
			}
			return func() { list.Reset(view.Note(view.Plain, "new")) }
		})
		for _, step := range []struct {
			do   func()
			row  string
			busy bool
		}{
			{func() {}, "old", false},
			{func() { time.Sleep(200 * time.Millisecond) }, "Reading…", true},
			{b.Cancel, "Cancelled.  Try again", false},
			{func() { list.Row(0).Open() }, "new", false},
		} {
			step.do()
			b.settle()
			if list.Row(0).String() != step.row || b.Status().Busy != step.busy {
				t.Fatalf("the list shows %q with %+v, want %q", list.Row(0), b.Status(), step.row)
			}
		}
	})
}
