package golang

import (
	"encoding/binary"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/image/objfile"
)

// reference gives the address that code may name at its start, where eight bytes are left.
// What it gives is checked before use, so it need not decode instructions.
type reference func(code []byte, at objfile.Addr) objfile.Addr

func ripRelative(code []byte, at objfile.Addr) objfile.Addr {
	return at + 4 + objfile.Addr(int32(binary.LittleEndian.Uint32(code)))
}

func absolute(code []byte, _ objfile.Addr) objfile.Addr {
	return objfile.Addr(binary.LittleEndian.Uint32(code))
}

// s390xRelative reads LARL and its kin, which count halfwords.
func s390xRelative(code []byte, at objfile.Addr) objfile.Addr {
	return at + 2*objfile.Addr(int32(binary.BigEndian.Uint32(code[2:])))
}

// arm64PageAndOffset reads an ADRP with the addition, load or store that follows it.
func arm64PageAndOffset(code []byte, at objfile.Addr) objfile.Addr {
	first, second := uint64(binary.LittleEndian.Uint32(code)), uint64(binary.LittleEndian.Uint32(code[4:]))
	if first&0x9f000000 != 0x90000000 {
		return 0
	}
	page := at&^0xfff + objfile.Addr(binread.SignExtend(first>>5&0x7ffff<<2|first>>29&3, 21)<<12)
	offset := objfile.Addr(second >> 10 & 0xfff)
	if isLoadOrStore := second&0x3b000000 == 0x39000000; isLoadOrStore {
		offset <<= second >> 30
	}
	return page + offset
}

// ppc64leHighAndLow reads a LIS with the addition, load or store that follows it. Position-independent code has none.
func ppc64leHighAndLow(code []byte, _ objfile.Addr) objfile.Addr {
	first, second := binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])
	if first&0xfc1f0000 != 0x3c000000 {
		return 0
	}
	return objfile.Addr(int64(int16(first))<<16 + int64(int16(second)))
}
