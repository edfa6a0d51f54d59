package dwarf

import (
	"debug/dwarf"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
	"cairn/engine/internal/debug/expr"
	"cairn/engine/internal/image/objfile"
)

// Attributes and tags that debug/dwarf has no names for.
const (
	attrMIPSLinkageName      dwarf.Attr = 0x2007
	attrGNUVector            dwarf.Attr = 0x2107
	attrGNUTemplateName      dwarf.Attr = 0x2110
	attrGNUCallSiteValue     dwarf.Attr = 0x2111
	attrGNUCallSiteDataValue dwarf.Attr = 0x2112
	attrGNUCallSiteTarget    dwarf.Attr = 0x2113
	attrGNUTailCall          dwarf.Attr = 0x2115
	attrGNUAllTailCallSites  dwarf.Attr = 0x2116
	attrGNUAllCallSites      dwarf.Attr = 0x2117
	attrGNUDwoName           dwarf.Attr = 0x2130
	attrGNUDwoID             dwarf.Attr = 0x2131
	attrGNURangesBase        dwarf.Attr = 0x2132
	attrGNUAddrBase          dwarf.Attr = 0x2133
	attrGNUBias              dwarf.Attr = 0x2305

	tagGNUTemplateTemplate  dwarf.Tag = 0x4106
	tagGNUTemplatePack      dwarf.Tag = 0x4107
	tagGNUParameterPack     dwarf.Tag = 0x4108
	tagGNUCallSite          dwarf.Tag = 0x4109
	tagGNUCallSiteParameter dwarf.Tag = 0x410a
)

// Attr is an attribute's value, not yet interpreted. Its zero is an absent attribute.
type Attr struct {
	unit   *Unit
	form   form
	number uint64
	block  []byte
}

// Present reports whether the entry has the attribute.
func (a Attr) Present() bool { return a.unit != nil }

// Flag reports whether a flag is set.
func (a Attr) Flag() bool { return a.number != 0 }

// Uint gives a constant or an offset. Compilers give a negative constant a signed form, or all 64 bits.
func (a Attr) Uint() uint64 { return a.number }

// Bits gives a constant of up to 128 bits.
func (a Attr) Bits() number.Bits {
	switch {
	case a.IsBlock():
		return number.Read(a.block, a.unit.data.file.Arch.Format)
	case a.form == formSdata, a.form == formImplicitConst:
		return number.Bits{Low: a.number, High: uint64(int64(a.number) >> 63)}
	}
	return number.Bits{Low: a.number}
}

// IsConstant reports whether the value is a number of up to 64 bits.
func (a Attr) IsConstant() bool {
	switch a.form {
	case formData1, formData2, formData4, formData8, formSdata, formUdata, formImplicitConst:
		return true
	}
	return false
}

// IsBlock reports whether the value is a run of bytes, such as an expression.
func (a Attr) IsBlock() bool {
	switch a.form {
	case formBlock, formBlock1, formBlock2, formBlock4, formExprloc, formData16:
		return true
	}
	return false
}

// Program gives a block as an expression.
func (a Attr) Program() expr.Program { return expr.Program{Code: a.block, Unit: a.unit} }

// Bytes gives a block or a string, in place.
func (a Attr) Bytes() []byte {
	table, offset := a.stringAt()
	if table == nil {
		return a.block
	}
	text, err := table.CBytes(offset)
	a.unit.data.damaged("strings", err)
	return text
}

// stringAt tells where a string lies that is kept in a table, which is nil for any other value.
func (a Attr) stringAt() (table *objfile.Section, offset uint64) {
	switch a.form {
	case formStrp:
		table, offset = a.unit.data.str, a.number
	case formLineStrp:
		table, offset = a.unit.data.lineStr, a.number
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		var err error
		offset, err = a.unit.indexed(a.unit.data.strOffsets, a.unit.strOffsetsBase, a.number, a.unit.offsetSize)
		if a.unit.data.damaged("string offsets", err) {
			return nil, 0
		}
		table = a.unit.data.str
	case formStrpSup, formGNUStrpAlt:
		if supplement := a.unit.data.supplement(); supplement != nil {
			return supplement.str, a.number
		}
		fallthrough
	default:
		return nil, 0
	}
	if table == nil {
		a.unit.data.damaged("strings", binread.ErrShort)
	}
	return table, offset
}

// String gives a copy of a string.
func (a Attr) String() string { return string(a.Bytes()) }

// Address gives an address, and whether the value is one.
func (a Attr) Address() (objfile.Addr, bool) {
	switch a.form {
	case formAddr:
		return objfile.Addr(a.number), true
	case formAddrx, formAddrx1, formAddrx2, formAddrx3, formAddrx4, formGNUAddrIndex:
		addr, err := a.unit.IndexedAddress(a.number)
		return objfile.Addr(addr), !a.unit.data.damaged("addresses", err)
	}
	return 0, false
}

// Entry follows a reference.
func (a Attr) Entry() Entry {
	switch a.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return a.unit.entryAt(a.number)
	case formRefAddr:
		return a.unit.entryInFile(a.number).referredTo(a.unit)
	case formRefSig8:
		return a.unit.typeWithSignature(a.number)
	case formRefSup4, formRefSup8, formGNURefAlt:
		if supplement := a.unit.data.supplement(); supplement != nil && len(supplement.info) > 0 {
			return supplement.info[0].entryAt(a.number, nil, contribution{}).referredTo(a.unit)
		}
	}
	return Entry{}
}
