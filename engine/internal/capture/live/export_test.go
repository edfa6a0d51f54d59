package live

import "testing"

// LimitMemory makes the machine seem to have only so many bytes free, for the length of a test.
func LimitMemory(t *testing.T, bytes uint64) {
	real := availableMemory
	availableMemory = func() uint64 { return bytes }
	t.Cleanup(func() { availableMemory = real })
}
