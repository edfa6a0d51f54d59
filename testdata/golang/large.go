//go:build ignore

// A process far past a snapshot's budget. Its heap is all pointers, and numbers as large as addresses of code.
package main

import (
	"os"
	"strconv"
	"time"
)

type node struct {
	links  [3]*node
	number [5]int
}

type account struct{ Balance int }

//go:noinline
func hold(everything []*node, accounts map[string]*account, names []string) {
	os.Stdout.WriteString("ready\n")
	time.Sleep(time.Hour)
	println(everything, accounts, names)
}

func main() {
	everything := make([]*node, 6<<20)
	for i := range everything {
		everything[i] = &node{[3]*node{everything[i/2], everything[i/3], everything[i/8*7]}, [5]int{4<<20 + i%(1<<19)}}
	}
	accounts, names := map[string]*account{}, []string{}
	for i := range 5000 {
		names = append(names, "name"+strconv.Itoa(i))
		accounts[names[i]] = &account{i}
	}
	hold(everything, accounts, names)
}
