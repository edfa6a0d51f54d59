package binread

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestReadsWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := Format{BigEndian: rapid.Bool().Draw(t, "big-endian"), WordSize: 4}
		n, size, text := rapid.Uint64().Draw(t, "n"), rapid.IntRange(1, 8).Draw(t, "size"), rapid.StringMatching(`[a-zé]*`).Draw(t, "text")
		data := slices.Concat(format.Encode(n, size), format.Encode(n, size), format.Order().AppendUint32(nil, uint32(n)), binary.AppendUvarint(nil, n),
			[]byte(text+"\x00"), binary.AppendUvarint(nil, uint64(len(text))), []byte(text))
		c, unused := New(data, format), 64-8*size
		whole := c.Uint(size) == n<<unused>>unused && c.Int(size) == int64(n)<<unused>>unused && c.Word() == uint64(uint32(n)) && c.ULEB() == n &&
			c.CString() == text && string(c.CountedULEB()) == text
		if !whole || c.More() || c.Err() != nil {
			t.Fatalf("%x was misread before offset %d: %v", data, c.Pos(), c.Err())
		}
		c = New(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")], format)
		_, _, _, _, _, _ = c.Uint(size), c.Int(size), c.Word(), c.ULEB(), c.CString(), c.CountedULEB()
		if c.SeekTo(0); !errors.Is(c.Err(), ErrShort) || c.More() || c.U8() != 0 {
			t.Fatalf("cut data gave the error %v", c.Err())
		}
	})
}

func TestSignedLEB128(t *testing.T) {
	for data, want := range map[string]int64{
		"\x02": 2, "\x7e": -2, "\xff\x00": 127, "\x81\x7f": -127, "\x80\x01": 128, "\x80\x7f": -128,
		"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f": -1 << 63, "\x81\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00": 1,
	} {
		if c := New([]byte(data), Format{}); c.SLEB() != want || c.More() || c.Err() != nil {
			t.Errorf("%x is not read as %d", data, want)
		}
	}
}

func TestRecordsAndAlignment(t *testing.T) {
	c := New([]byte("\x00\x01\x02\x00ab\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00\x00\x00\x00\x09"), Format{BigEndian: true})
	var record struct {
		Kind  uint16
		Flags uint8
	}
	c.Record(&record)
	c.Align(4)
	name := c.PaddedString(4)
	copied := c
	copied.Skip(1 << 63)
	if copied.Err() == nil {
		t.Error("a skip past the end is no error")
	}
	if length, offsetSize := c.InitialLength(); record.Kind != 1 || record.Flags != 2 || name != "ab" || length != 9 || offsetSize != 8 || c.Err() != nil {
		t.Errorf("read %v, %q, %d, %d: %v", record, name, length, offsetSize, c.Err())
	}
}
