//go:build ignore

// Go's runtime ends the program, for the reason that the argument names.
package main

import (
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

var sink []byte

func descend(depth int) int { return descend(depth+1) + 1 }

func pick(list []int, i int) int { return list[i] }

func second(list []int) int { return pick(list, 1) }

func main() {
	var mutex sync.Mutex
	switch os.Args[1] {
	case "deadlock":
		mutex.Lock()
		mutex.Lock()
	case "overflow":
		debug.SetMaxStack(1 << 20)
		descend(0)
	case "unlock":
		mutex.Unlock()
	case "memory":
		sink = make([]byte, len(os.Args)<<45)
	case "inlined":
		second(make([]int, len(os.Args)-1))
	case "library":
		println(strings.Repeat("x", -len(os.Args)))
	case "constant":
		panic("out of tea")
	case "formatted":
		panic("no user " + os.Args[2])
	}
}
