package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"slices"
)

// An apport report is lines of "Key: value", continued by lines that begin with a space.
// The core is its CoreDump: compressed, with each line in base64 on its own.
const (
	reportMagic = "ProblemType:"
	maxLine     = 64 << 20
)

var errNoCore = errors.New("this apport report holds no core")

// readFields reads a report as far as its core, and passes the first line of each field to found.
func readFields(report io.Reader, found func(key, value []byte)) (*bufio.Scanner, error) {
	lines := bufio.NewScanner(report)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		key, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimSpace(value)
		if string(key) == "CoreDump" && string(value) == "base64" {
			return lines, nil
		}
		found(key, value)
	}
	return nil, cmp.Or(lines.Err(), errNoCore)
}

// ReportFields gives the fields with the given keys from an apport report, or an error if it holds no core.
func ReportFields(report io.Reader, keys ...string) ([]string, error) {
	values := make([]string, len(keys))
	_, err := readFields(report, func(key, value []byte) {
		if i := slices.Index(keys, string(key)); i >= 0 {
			values[i] = string(value)
		}
	})
	return values, err
}

func coreInReport(report *bufio.Reader) (io.Reader, error) {
	lines, err := readFields(report, func(_, _ []byte) {})
	return &base64Lines{lines: lines}, err
}

type base64Lines struct {
	lines   *bufio.Scanner
	decoded bytes.Reader
	buffer  []byte
	err     error
}

func (b *base64Lines) Read(into []byte) (int, error) {
	for b.decoded.Len() == 0 {
		if b.err != nil {
			return 0, b.err
		}
		if !b.lines.Scan() || !bytes.HasPrefix(b.lines.Bytes(), []byte(" ")) {
			b.err = cmp.Or(b.lines.Err(), io.EOF)
			continue
		}
		line := bytes.TrimSpace(b.lines.Bytes())
		b.buffer, b.err = base64.StdEncoding.AppendDecode(b.buffer[:0], line[:len(line)&^3]) // The last line may be cut.
		b.decoded.Reset(b.buffer)
	}
	return b.decoded.Read(into)
}
