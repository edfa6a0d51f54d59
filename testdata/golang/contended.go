//go:build ignore

// A healthy program whose goroutines fight over locks, and let go of some whose release they have deferred.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
)

var (
	outer, inner sync.Mutex
	table        sync.RWMutex
	wake         = sync.NewCond(&outer)
)

func nested() {
	outer.Lock()
	defer outer.Unlock()
	inner.Lock()
	defer inner.Unlock()
	runtime.Gosched()
	wake.Broadcast()
}

func flush() {
	inner.Unlock()
	nested()
	inner.Lock()
}

func lending() {
	inner.Lock()
	defer inner.Unlock()
	flush()
}

func waiting() {
	outer.Lock()
	defer outer.Unlock()
	wake.Wait()
}

func reading() {
	table.RLock()
	defer table.RUnlock()
	nested()
}

func writing() {
	table.Lock()
	defer table.Unlock()
	lending()
}

func main() {
	for _, work := range []func(){nested, nested, lending, lending, waiting, waiting, reading, reading, writing, writing} {
		go func() {
			for {
				work()
			}
		}()
	}
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
