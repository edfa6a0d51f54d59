package golang

import (
	"reflect"
	"slices"

	"cairn/engine/arch"
	"cairn/engine/internal/diagnose"
	"cairn/engine/internal/runtimes/records"
)

// maxLabels is how many of one goroutine's are read.
const maxLabels = 256

// readString reads a Go string, or its start.
func readString(r *records.Reader, header arch.Addr) string {
	return string(r.Bytes(r.Element(header, 0), min(uint64(r.Element(header, 1)), diagnose.MaxMessage)))
}

// labelsAt gives a set of profiler labels, sorted, or none if it cannot all be read.
func (s *scheduler) labelsAt(set arch.Addr) (labels [][2]string) {
	if set == 0 {
		return nil
	}
	r, header := &records.Reader{Memory: s.memory}, 2*arch.Addr(s.memory.Arch.WordSize)
	switch s.labelKind.Get(s.labelsKind) {
	case reflect.Map:
		labels = readLabelMap(r, r.Pointer(set))
	case reflect.Struct:
		for i := range min(r.Element(set, 1), maxLabels) {
			label := r.Pointer(set) + 2*i*header
			labels = append(labels, [2]string{readString(r, label), readString(r, label+header)})
		}
	}
	if r.Err != nil {
		return nil
	}
	slices.SortFunc(labels, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	return labels
}

// readLabelMap reads a map[string]string of the releases before Go 1.24. A bucket has eight hashes, the keys, the values and a link.
func readLabelMap(r *records.Reader, table arch.Addr) (labels [][2]string) {
	const slots, leastHash, mostBits = 8, 5, 8
	word := arch.Addr(r.Memory.Arch.WordSize)
	size, count := slots+4*slots*word+word, arch.Addr(1)<<min(r.Uint(table+word+1, 1), mostBits)
	read := func(buckets, count arch.Addr) {
		for i := arch.Addr(0); i < count && buckets != 0; i++ {
			for bucket := buckets + i*size; bucket != 0 && r.Proceed(); bucket = r.Pointer(bucket + size - word) {
				for slot, hash := range r.Bytes(bucket, slots) {
					if key := bucket + slots + 2*word*arch.Addr(slot); hash >= leastHash && len(labels) < maxLabels {
						labels = append(labels, [2]string{readString(r, key), readString(r, key+2*slots*word)})
					}
				}
			}
		}
	}
	read(r.Element(table+word+8, 0), count)
	read(r.Element(table+word+8, 1), count/2) // Those that it has not yet moved out of.
	return labels
}
