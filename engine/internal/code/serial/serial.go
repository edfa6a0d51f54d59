// Package serial runs the decoders of golang.org/x/arch one at a time. All but that for x86 write to a global table of coverage.
package serial

import "sync"

var mu sync.Mutex

// Decode calls one of those decoders.
func Decode[Inst any](decode func([]byte) (Inst, error), code []byte) (Inst, error) {
	mu.Lock()
	defer mu.Unlock()
	return decode(code)
}
