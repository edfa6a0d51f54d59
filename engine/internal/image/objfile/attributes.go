package objfile

import (
	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// LongDouble gives the format of the file's long double, which is zero where that is not known.
// On POWER, distributions differ, and only Tag_GNU_Power_ABI_FP tells which it is.
func (f *File) LongDouble() number.Float {
	const floatTag, doubleDouble, quad = 4, 1, 3
	if f.Arch.LongDouble != number.DoubleDouble {
		return f.Arch.LongDouble
	}
	data, _ := f.Section(".gnu.attributes").Bytes()
	c := binread.New(data, f.Arch.Format)
	c.Skip(5) // The version, and the vendor's length.
	vendor := c.CString()
	c.Skip(5) // Tag_File, and its length.
	if vendor != "gnu" || c.ULEB() != floatTag {
		return number.Float{}
	}
	return map[uint64]number.Float{doubleDouble: number.DoubleDouble, quad: number.Quad}[c.ULEB()>>2&3]
}
