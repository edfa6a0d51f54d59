//go:build ignore

// Goroutines switch, grow their stacks, collect garbage and ask for the time, as fast as they can. The calls never vary.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"
)

var sink []byte

func leaf(kind int, ball chan int) {
	switch kind {
	case 0:
		sink = make([]byte, 5000)
	case 1:
		_ = time.Now()
	case 2:
		syscall.Getppid()
	case 3:
		runtime.Gosched()
	default:
		select {
		case ball <- kind:
		case <-ball:
		}
	}
}

func inlined(kind int, ball chan int) { leaf(kind, ball) }

//go:noinline
func descend(depth, kind int, ball chan int) {
	var room [64]int
	if depth > room[depth%64] {
		descend(depth-1, kind, ball)
	} else {
		inlined(kind, ball)
	}
}

func brief(done chan int) {
	descend(40, 0, nil)
	done <- 1
}

func work(kind int, ball chan int) {
	for done := make(chan int); ; {
		if kind == 6 {
			go brief(done)
			<-done
		} else {
			descend(2, kind, ball)
		}
	}
}

func main() {
	const setPtracer = 0x59616d61
	syscall.Syscall(syscall.SYS_PRCTL, setPtracer, ^uintptr(0), 0)
	ball := make(chan int)
	for kind := 0; kind < 7; kind++ {
		go work(kind, ball)
	}
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
