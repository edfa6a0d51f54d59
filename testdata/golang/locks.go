//go:build ignore

// Goroutines wait for locks in several ways, while the program lives on.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

type account struct {
	balance int
	mu      sync.Mutex
}

var (
	ledger, queue, spool sync.Mutex
	table                sync.RWMutex
	never                = make(chan int)
)

func transfer(from, to *account, both *sync.WaitGroup) {
	from.mu.Lock()
	defer from.mu.Unlock()
	both.Done()
	both.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
	from.balance--
	to.balance++
}

func upgrade() {
	table.RLock()
	defer table.RUnlock()
	table.Lock()
	defer table.Unlock()
}

// A loop puts its deferred calls on the goroutine's list.
func hold(held chan int) {
	for _, mu := range []*sync.Mutex{&ledger} {
		mu.Lock()
		defer mu.Unlock()
	}
	held <- 1
	<-never
}

// It has deferred the Unlock, and yet does not hold the lock.
func relock(turn chan int) {
	queue.Lock()
	defer queue.Unlock()
	queue.Unlock()
	turn <- 1
	turn <- 1
	queue.Lock()
}

func lend(held chan int) {
	spool.Lock()
	defer spool.Unlock()
	held <- 1
	sync.NewCond(&spool).Wait()
}

//go:noinline
func behindHolder() { ledger.Lock() }

//go:noinline
func behindCondition() { spool.Lock() }

//go:noinline
func leak() { <-never }

func main() {
	a, b, both, turn := new(account), new(account), new(sync.WaitGroup), make(chan int)
	both.Add(2)
	go transfer(a, b, both)
	go transfer(b, a, both)
	go upgrade()
	go hold(turn)
	<-turn
	go behindHolder()
	go relock(turn)
	<-turn
	queue.Lock()
	<-turn
	go lend(turn)
	<-turn
	spool.Lock()
	go behindCondition()
	for range [1200]int{} {
		go leak()
	}
	for all := make([]byte, 1<<20); ; time.Sleep(time.Millisecond) {
		if text := all[:runtime.Stack(all, true)]; !bytes.Contains(text, []byte("[runnable")) {
			break
		}
	}
	fmt.Println("ready")
	os.Stdin.Read(make([]byte, 1))
}
