//go:build ignore

// When optimised, fail has an interface in pieces, behind a value that takes no room.
package main

import "errors"

var pause = func() { panic("stop") }

//go:noinline
func fail(empty [0]*int, cause error) ([0]*int, error) {
	pause()
	return empty, cause
}

func main() { fail([0]*int{}, errors.New("late")) }
