//go:build ignore

// Runs out of memory, which Go's runtime finds while it is on a thread's own stack.
package main

var sink []byte

//go:noinline
func fault() { sink = make([]byte, 1<<47) }

func main() { fault() }
