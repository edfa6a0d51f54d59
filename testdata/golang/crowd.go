//go:build ignore

// So many goroutines as the first argument says wait on a channel. Then the program crashes, or with a second argument waits too.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

type order struct{ ID int }

//go:noinline
func wait(o *order, started *sync.WaitGroup, in chan int) int {
	started.Done()
	return <-in + o.ID
}

func main() {
	const setPtracer = 0x59616d61
	syscall.Syscall(syscall.SYS_PRCTL, setPtracer, ^uintptr(0), 0)
	count, _ := strconv.Atoi(os.Args[1])
	var started sync.WaitGroup
	started.Add(count)
	in := make(chan int)
	for id := range count {
		go wait(&order{id}, &started, in)
	}
	if started.Wait(); len(os.Args) == 2 {
		panic("enough")
	}
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
