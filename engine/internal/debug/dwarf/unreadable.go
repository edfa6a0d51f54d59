package dwarf

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The attributes that DWARF 6 adds begin here. Those that it gives to types all change what their bytes mean.
const attrAfterDWARF5, attrFirstOfVendors dwarf.Attr = 0x8d, 0x2000

var ofArrays = []dwarf.Tag{dwarf.TagArrayType, dwarf.TagStringType}

// meaningful lists the attributes that change where a value lies or what its bytes mean, with the tags on which Cairn follows them.
var meaningful = map[dwarf.Attr][]dwarf.Tag{
	dwarf.AttrDataLocation: ofArrays, dwarf.AttrAllocated: ofArrays, dwarf.AttrAssociated: ofArrays, dwarf.AttrRank: ofArrays,
	dwarf.AttrStride:    {dwarf.TagArrayType, dwarf.TagSubrangeType, dwarf.TagGenericSubrange},
	dwarf.AttrEndianity: {dwarf.TagBaseType, dwarf.TagEnumerationType},
	dwarf.AttrBitSize:   {dwarf.TagBaseType, dwarf.TagEnumerationType, dwarf.TagStructType, dwarf.TagUnionType},

	dwarf.AttrStrideSize: nil, dwarf.AttrBitOffset: nil, dwarf.AttrDataBitOffset: nil, dwarf.AttrStringLengthBitSize: nil,
	dwarf.AttrBinaryScale: nil, dwarf.AttrDecimalScale: nil, dwarf.AttrSmall: nil, dwarf.AttrPictureString: nil,
	dwarf.AttrSegment: nil, dwarf.AttrThreadsScaled: nil, attrGNUBias: nil,
}

var attrNames = map[dwarf.Attr]string{
	dwarf.AttrStrideSize: "a stride in bits", attrGNUBias: "a bias",
	dwarf.AttrBinaryScale: "a fixed point", dwarf.AttrDecimalScale: "a fixed point", dwarf.AttrSmall: "a fixed point",
}

func unreadable(what string, args ...any) error {
	return fmt.Errorf("its type has "+what+", which Cairn cannot read", args...)
}

// check tells why the values of a type's entry would be misread, or gives nil.
func (e Entry) check() error {
	for _, f := range e.abbrev.fields {
		followedOn, matters := meaningful[f.attr]
		switch {
		case f.attr == dwarf.AttrAddrClass && e.Attr(f.attr).Uint() != 0:
			return unreadable("an address space of its own")
		case f.attr == dwarf.AttrByteSize && !e.Attr(f.attr).IsConstant() && !e.IsAggregate() && e.Tag() != dwarf.TagArrayType:
			return unreadable("a size that varies")
		case !matters && (f.attr < attrAfterDWARF5 || f.attr >= attrFirstOfVendors), slices.Contains(followedOn, e.Tag()):
		case attrNames[f.attr] != "":
			return unreadable("%s", attrNames[f.attr])
		default:
			return unreadable("the attribute %#x", uint32(f.attr))
		}
	}
	if e.Unit.isAda() {
		// GNAT puts into a name what it does not say in DWARF. XUA and XUB are the halves of an unconstrained array.
		if _, code, encoded := strings.Cut(e.Name(), "___X"); encoded && code != "UA" && code != "UB" {
			return unreadable("GNAT's encoding X%s", code)
		}
	}
	return nil
}

// Unreadable makes up a type whose values cannot be read, for a reason.
func Unreadable(name string, why error) *Type {
	t := Basic(name, Unknown, 0, false)
	t.Err = why
	return t
}

// missingType stands for one whose entry cannot be read.
var missingType = Unreadable("?", errors.New("its type cannot be read"))
