package jit

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"cairn/engine/arch"
)

// parseMap reads lines of a start, a size and a name.
func parseMap(data []byte) *Log {
	log, number := &Log{}, 0
	for line := range bytes.Lines(data) {
		number++
		start, rest, startErr := cutHex(line)
		size, name, sizeErr := cutHex(rest)
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case !bytes.HasSuffix(line, []byte("\n")):
			log.Damage = cmp.Or(log.Damage, fmt.Errorf("%w in line %d", errCut, number))
		case startErr != nil || sizeErr != nil:
			if log.Damage == nil {
				log.Damage = fmt.Errorf("line %d is not a start, a size and a name", number)
			}
		default:
			log.add(record{start: arch.Addr(start), end: arch.Addr(start + size), name: bytes.TrimSpace(name)})
		}
	}
	return log
}

func cutHex(text []byte) (value uint64, rest []byte, err error) {
	digits, rest, _ := bytes.Cut(bytes.TrimLeft(text, " \t"), []byte(" "))
	value, err = strconv.ParseUint(string(bytes.TrimPrefix(digits, []byte("0x"))), 16, 64)
	return value, rest, err
}

// tidyName takes from a name what Java and V8 put around the function's own.
func tidyName(name string) (function, file string) {
	// V8: "JS:*fib /srv/app.js:3:13", where the mark is the compiler's tier and the line is the function's first.
	switch tag, rest, _ := strings.Cut(name, ":"); tag {
	case "JS", "LazyCompile", "Function", "Script", "Eval", "InterpretedFunction":
		function = strings.TrimLeft(rest, "*~^+")
		space := strings.LastIndex(function, " ")
		if path := strings.Index(function, " /"); path >= 0 {
			space = path
		}
		if space >= 0 {
			function, file = function[:space], strings.TrimPrefix(function[space+1:], "file://")
			for range 2 {
				if i := strings.LastIndex(file, ":"); i >= 0 && strings.Trim(file[i+1:], "0123456789") == "" {
					file = file[:i]
				}
			}
		}
		return cmp.Or(function, "(anonymous)"), file
	}
	return cmp.Or(javaMethod(name), name), ""
}

// javaMethod gives the method in a name such as "long Hot.fib(int)", or "".
func javaMethod(name string) string {
	if head, _, called := strings.Cut(name, "("); called && strings.HasSuffix(name, ")") {
		if words := strings.Split(head, " "); len(words) == 2 && strings.Contains(words[1], ".") {
			return words[1]
		}
	}
	return ""
}
