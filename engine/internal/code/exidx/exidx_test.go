package exidx

import (
	"strings"
	"testing"

	"cairn/engine/arch"
)

// table describes one function at 0x1000 by an entry, given as words, that lies at 0x3000.
func table(entry []byte) Table {
	words := func(values ...uint32) (data []byte) {
		for _, value := range values {
			data = arch.ARM.Order().AppendUint32(data, value)
		}
		return data
	}
	return Table{
		Data: words(0x7ffff000, 0x0ffc, 0x7ffff0f8, cantUnwind), Addr: 0x2000,
		Loaded: func(addr arch.Addr) []byte { return map[arch.Addr][]byte{0x3000: entry}[addr] },
	}
}

func TestEntries(t *testing.T) {
	for entry, want := range map[string]string{
		"\xb0\xb0\xb0\x80":                 "CFA = sp",
		"\xb0\xa9\x02\x80":                 "CFA = sp+24, r4 = [CFA-12], r5 = [CFA-8], lr = [CFA-4]",
		"\x08\x84\x97\x80":                 "CFA = r7+8, r7 = [CFA-8], lr = [CFA-4]",
		"\x80\xc9\x01\x81\xb0\x40\x01\xb2": "CFA = sp+524, s16 = [CFA-524], s17 = [CFA-520]",
		"\x00\x01\x00\x00\xb0\x08\xb1\x00": "CFA = sp+4, r3 = [CFA-4]",
		"\xb0\x00\x80\x80":                 "refuses",
		"\xb0\xb0\xff\x80":                 "0xff is unknown",
		"\xb0\xb0\x09\x81":                 "ends too soon",
	} {
		e, err := table([]byte(entry)).Find(0x10ff)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && e.Row.Text(arch.ARM) != want {
			t.Errorf("%x: got %+v, %v; want %q", entry, e, err, want)
		}
	}
	for _, addr := range []arch.Addr{0xfff, 0x1100} {
		if e, err := table(nil).Find(addr); e != nil || err != nil {
			t.Errorf("%v has the entry %v, %v", addr, e, err)
		}
	}
}

func FuzzEntry(f *testing.F) {
	f.Add([]byte("\x80\xc9\x01\x81\xb0\x40\x01\xb2"))
	f.Fuzz(func(t *testing.T, entry []byte) {
		if e, err := table(entry).Find(0x1000); (e == nil) == (err == nil) {
			t.Errorf("got %v, %v", e, err)
		}
	})
}
