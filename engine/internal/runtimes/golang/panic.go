package golang

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/runtimes/records"
)

// panicMessage gives the value that a goroutine is panicking with, as the runtime prints it, and where a string's text lies.
// By now the runtime has replaced an error or a Stringer with its text.
func (r *Runtime) panicMessage(g *Goroutine) (message string, addr arch.Addr) {
	s := g.scheduler
	reader, record := &records.Reader{Memory: s.memory}, s.pointer(g.record, s.panicking)
	value := record + arch.Addr(s.panicValue.Offset)
	d, data := s.at(s.bias.ToFile(reader.Element(value, 0))), reader.Element(value, 1)
	switch {
	case d.kind == reflect.String:
		message, addr = readString(reader, data), reader.Pointer(data)
	case d.kind == reflect.Bool:
		message = fmt.Sprint(reader.Uint(data, 1) != 0)
	case d.kind >= reflect.Int && d.kind <= reflect.Int64:
		message = fmt.Sprint(s.memory.Arch.Int(reader.Bytes(data, min(d.size, 8))))
	case d.kind >= reflect.Uint && d.kind <= reflect.Uintptr:
		message = fmt.Sprint(reader.Uint(data, min(d.size, 8)))
	case d.kind == reflect.Float32:
		message = fmt.Sprint(math.Float32frombits(uint32(reader.Uint(data, 4))))
	case d.kind == reflect.Float64:
		message = fmt.Sprint(math.Float64frombits(reader.Uint(data, 8)))
	case d.kind != reflect.Invalid:
		if program, err := r.program(); err == nil {
			return program.panicValue(g.record), 0
		}
		return fmt.Sprintf("(%s) %v", d.name, data), 0
	}
	switch isOwnType := strings.Contains(d.name, "."); {
	case reader.Err != nil:
		return "", 0
	case isOwnType && d.kind == reflect.String:
		return d.name + `("` + message + `")`, addr
	case isOwnType:
		return d.name + "(" + message + ")", 0
	}
	return message, addr
}
