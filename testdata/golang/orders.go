//go:build ignore

// Goroutines wait with values of each kind. The argument says how the program ends.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"time"
)

type order struct {
	ID    int
	Items []string
	Stock map[string]int
	Extra any
	Next  *order
}

var ballast []byte

//go:noinline
func wait(o *order, in chan int, note string) int { return <-in + o.ID + len(note) }

//go:noinline
func total(o *order) int { return o.Next.ID }

func waiting() int {
	text := make([]byte, 1<<20)
	return strings.Count(string(text[:runtime.Stack(text, true)]), "[chan receive")
}

func main() {
	const setPtracer = 0x59616d61
	syscall.Syscall(syscall.SYS_PRCTL, setPtracer, ^uintptr(0), 0)
	in := make(chan int, 3)
	for id := range 20 {
		o := &order{id, strings.Split(strings.Repeat("tea,", 99)+"rice", ","), map[string]int{"tea": 5}, errors.New("late"), &order{ID: 100 + id}}
		pprof.Do(context.Background(), pprof.Labels("tenant", "north"), func(context.Context) { go wait(o, in, strings.Repeat("long ", 100)) })
	}
	for waiting() < 20 {
		time.Sleep(time.Millisecond)
	}
	switch os.Args[1] {
	case "nil":
		total(&order{ID: 7})
	case "error":
		panic(fmt.Errorf("order %d is lost", 7))
	case "fatal":
		new(sync.Mutex).Unlock()
	case "ring":
		loop <- loop
		panic(view)
	case "large":
		ballast = []byte(strings.Repeat("x", 300<<20))
	}
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}

type ring chan ring

var loop = make(ring, 1)

// A struct may be vast where it is only a view of other memory.
var view *struct {
	length int
	data   [1 << 29]byte
}
