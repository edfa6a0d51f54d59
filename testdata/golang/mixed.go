//go:build ignore

// Go calls C, which calls Go through libc's qsort, twice over. Then C crashes or Go waits.
package main

/*
#include <stdlib.h>
#include <sys/prctl.h>
extern void compareInGo(int);
static int level;
static int compare(const void *a, const void *b) { compareInGo(level); return 0; }
static void sort_in_c(int depth) { int pair[2] = {2, 1}; level = depth; qsort(pair, 2, sizeof *pair, compare); }
static void crash_in_c(int code) { *(volatile int *)0 = code; }
static void allow(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); }
*/
import "C"

import (
	"fmt"
	"os"
	"time"
)

//export compareInGo
func compareInGo(depth C.int) {
	switch {
	case depth < 2:
		C.sort_in_c(depth + 1)
	case os.Args[1] == "crash":
		C.crash_in_c(42)
	default:
		time.AfterFunc(50*time.Millisecond, func() { fmt.Println("ready") })
		time.Sleep(time.Hour)
	}
}

func main() {
	C.allow()
	C.sort_in_c(1)
}
