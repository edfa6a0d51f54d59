package objfile

import "bytes"

// Mentions reports whether text is part of a dynamic symbol's name. It reads no debug file, and so is quick to ask of every module.
func (f *File) Mentions(text string) bool {
	strings, _ := f.Section(".dynstr").Bytes()
	return bytes.Contains(strings, []byte(text))
}
