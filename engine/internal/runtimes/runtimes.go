// Package runtimes lists the language runtimes that Cairn reads. Each has a folder here, and nothing else in the engine names one.
// What a runtime can do is in stack.Runtime.
package runtimes

import (
	"cairn/engine/internal/capture/live"
	"cairn/engine/internal/runtimes/coroutine"
	"cairn/engine/internal/runtimes/golang"
	"cairn/engine/internal/runtimes/hotspot"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono"
	"cairn/engine/internal/runtimes/python"
	"cairn/engine/internal/runtimes/sanitizer"
	"cairn/engine/internal/runtimes/tokio"
	v8 "cairn/engine/internal/runtimes/v8"
	"cairn/engine/internal/stack"
)

// Plugin is a runtime, apart from any target.
type Plugin struct {
	Open func(*stack.Target) stack.Runtime
	// Collect, if not nil, names the memory that a live snapshot must take, however large the process.
	Collect live.Collector
}

// All are asked in this order, and the first to claim some code has it.
var All = []Plugin{
	{Open: jit.Registered},
	{Open: mono.Open},
	{Open: hotspot.Open, Collect: hotspot.Collect},
	{Open: v8.Open, Collect: v8.Collect},
	{Open: jit.Logs},
	{Open: golang.Open, Collect: golang.Collect},
	{Open: python.Open, Collect: python.Collect},
	{Open: tokio.Open},
	{Open: coroutine.Open},
	{Open: sanitizer.Open},
}

// Open makes each runtime for a target.
func Open(t *stack.Target) (opened []stack.Runtime) {
	for _, plugin := range All {
		opened = append(opened, plugin.Open(t))
	}
	return opened
}

// Collectors gives those of all runtimes.
func Collectors() (collectors []live.Collector) {
	for _, plugin := range All {
		if plugin.Collect != nil {
			collectors = append(collectors, plugin.Collect)
		}
	}
	return collectors
}
