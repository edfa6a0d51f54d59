package live

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWatchdogFiresOnlyOnAStuckRead(t *testing.T) {
	const period = 20 * time.Millisecond
	compute := func() {
		for start := time.Now(); time.Since(start) < 10*period; {
		}
	}
	if err := watch(t.Context(), period, compute); err != nil {
		t.Errorf("computing: %v", err)
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	defer unix.Close(pipe[1])
	read := func() {
		_, _ = unix.Read(pipe[0], make([]byte, 1))
		unix.Close(pipe[0])
	}
	if err := watch(t.Context(), period, read); !errors.Is(err, errStalled) {
		t.Errorf("reading: %v", err)
	}
}
