//go:build ignore

// Goroutines wait in many ways, and then the program panics with what the argument names. It builds with Go 1.18.
package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"time"
)

type (
	code  int
	cause struct{ id int }
)

type queue[T any] struct{ items chan T }

func (q queue[T]) take() T { return <-q.items }

func outer(q queue[string]) string { return inner(q) }

func inner(q queue[string]) string { return q.take() }

func parked() bool {
	text := make([]byte, 1<<20)
	all := string(text[:runtime.Stack(text, true)])
	return !strings.Contains(all, "[runnable") && strings.Count(all, "[running") == 1
}

func main() {
	var mutex sync.Mutex
	var group sync.WaitGroup
	mutex.Lock()
	group.Add(1)
	pipe, other, _ := os.Pipe()
	pprof.Do(context.Background(), pprof.Labels("tenant", "north", "job", "7"), func(context.Context) {
		go outer(queue[string]{make(chan string)})
	})
	go mutex.Lock()
	go group.Wait()
	go time.Sleep(time.Hour)
	go pipe.Read(make([]byte, 1))
	go sync.NewCond(&lenient{}).Wait()
	go func() { make(chan int) <- 1 }()
	go func() { select {} }()
	runtime.GC()
	for !parked() {
		time.Sleep(time.Millisecond)
	}
	runtime.KeepAlive(other)
	panic(map[string]any{"error": errors.New("out of tea"), "code": code(-3), "float": 1.5, "struct": cause{4}}[os.Args[1]])
}

type lenient struct{}

func (*lenient) Lock()   {}
func (*lenient) Unlock() {}
