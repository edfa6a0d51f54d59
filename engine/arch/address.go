package arch

import "strconv"

// Addr is an address in a process.
type Addr uint64

// Add moves the address by a signed number of bytes.
func (a Addr) Add(bytes int64) Addr { return a + Addr(bytes) }

// AppendText writes the address in hexadecimal, after "0x".
func (a Addr) AppendText(b []byte) ([]byte, error) {
	return strconv.AppendUint(append(b, "0x"...), uint64(a), 16), nil
}

// MarshalText makes an address a hexadecimal string in JSON.
func (a Addr) MarshalText() ([]byte, error) { return a.AppendText(nil) }

func (a Addr) String() string {
	text, _ := a.AppendText(make([]byte, 0, 18))
	return string(text)
}

// PC is where a frame stands in its code: at an instruction, or behind the call that it is in.
type PC struct {
	Addr   Addr
	Return bool // Addr is a return address.
}

// Within gives an address inside the instruction being run, which is the one to look up.
// A return address will not do: after a call that never returns, it belongs to other code.
func (pc PC) Within() Addr {
	if pc.Return {
		return pc.Addr - 1
	}
	return pc.Addr
}
