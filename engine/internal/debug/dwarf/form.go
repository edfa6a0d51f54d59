package dwarf

import (
	"fmt"

	"cairn/engine/internal/base/binread"
)

type form uint16

// The forms of DWARF 5, table 7.6, then GNU's.
const (
	formAddr, formBlock2, formBlock4, formData2, formData4, formData8 form = 0x01, 0x03, 0x04, 0x05, 0x06, 0x07
	formString, formBlock, formBlock1, formData1, formFlag, formSdata form = 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d
	formStrp, formUdata, formRefAddr, formRef1, formRef2, formRef4    form = 0x0e, 0x0f, 0x10, 0x11, 0x12, 0x13
	formRef8, formRefUdata, formIndirect, formSecOffset, formExprloc  form = 0x14, 0x15, 0x16, 0x17, 0x18
	formFlagPresent, formStrx, formAddrx, formRefSup4, formStrpSup    form = 0x19, 0x1a, 0x1b, 0x1c, 0x1d
	formData16, formLineStrp, formRefSig8, formImplicitConst          form = 0x1e, 0x1f, 0x20, 0x21
	formLoclistx, formRnglistx, formRefSup8                           form = 0x22, 0x23, 0x24
	formStrx1, formStrx2, formStrx3, formStrx4                        form = 0x25, 0x26, 0x27, 0x28
	formAddrx1, formAddrx2, formAddrx3, formAddrx4                    form = 0x29, 0x2a, 0x2b, 0x2c
	formGNUAddrIndex, formGNUStrIndex, formGNURefAlt, formGNUStrpAlt  form = 0x1f01, 0x1f02, 0x1f20, 0x1f21
)

// encoding is what the sizes of a unit's forms depend on.
type encoding struct {
	version, offsetSize, addrSize uint8
}

// ReferenceSize is the width of a reference to an entry in any unit.
func (e encoding) ReferenceSize() int {
	if e.version <= 2 {
		return int(e.addrSize)
	}
	return int(e.offsetSize)
}

// sizeOf gives a form's size, or -1 where it varies.
func (e encoding) sizeOf(f form) int8 {
	switch f {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formData16:
		return 16
	case formAddr:
		return int8(e.addrSize)
	case formRefAddr:
		return int8(e.ReferenceSize())
	case formStrp, formSecOffset, formStrpSup, formLineStrp, formGNURefAlt, formGNUStrpAlt:
		return int8(e.offsetSize)
	}
	return -1
}

// readField takes one attribute's value.
func (u *Unit) readField(c *binread.Cursor, f *field) Attr {
	a := Attr{unit: u, form: f.form}
	switch f.form {
	case formImplicitConst:
		a.number = uint64(f.constant)
	case formFlagPresent:
		a.number = 1
	case formData16:
		a.block = c.Bytes(16)
	case formString:
		a.block = c.CBytes()
	case formBlock1:
		a.block = c.Counted(1)
	case formBlock2:
		a.block = c.Counted(2)
	case formBlock4:
		a.block = c.Counted(4)
	case formBlock, formExprloc:
		a.block = c.CountedULEB()
	case formSdata:
		a.number = uint64(c.SLEB())
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		a.number = c.ULEB()
	case formIndirect:
		actual := field{form: form(c.ULEB())}
		actual.size = u.sizeOf(actual.form)
		if actual.form != formIndirect {
			return u.readField(c, &actual)
		}
		fallthrough
	default:
		if f.size < 0 {
			c.Fail(fmt.Errorf("form %#x is unknown", uint16(f.form)))
		}
		a.number = c.Uint(int(f.size))
	}
	return a
}

func (u *Unit) skipFields(c *binread.Cursor, fields []field) {
	for i := range fields {
		if f := &fields[i]; f.size >= 0 {
			c.Skip(uint64(f.size))
		} else {
			u.readField(c, f)
		}
	}
}
