package names

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// abbreviations are the names in std that mangled names have short forms for (Itanium C++ ABI, section 5.1.10).
var abbreviations = map[string]string{"Sa": "allocator", "Sb": "basic_string", "Ss": "basic_string", "Si": "basic_istream", "So": "basic_ostream", "Sd": "basic_iostream"}

// Owners gives the two last identifiers with which a C++ symbol begins, before any template arguments. If it is a
// class's method or virtual table, one of them is the class's name, unless that class is nested in a template.
func Owners(symbol []byte) (outer, inner []byte) {
	rest, mangled := bytes.CutPrefix(symbol, []byte("_Z"))
	rest, isTable := bytes.CutPrefix(rest, []byte("TV"))
	rest, nested := bytes.CutPrefix(rest, []byte("N"))
	if !mangled || (!isTable && !nested) {
		return nil, nil
	}
	for len(rest) > 0 && strings.IndexByte("rVKRO", rest[0]) >= 0 {
		rest = rest[1:]
	}
	if len(rest) >= 2 && rest[0] == 'S' {
		if short, has := abbreviations[string(rest[:2])]; has {
			inner = []byte(short)
		}
		rest = rest[2:]
	}
	for {
		isTag := len(rest) > 0 && rest[0] == 'B' // As in [abi:cxx11].
		if isTag {
			rest = rest[1:]
		}
		length := 0
		for ; len(rest) > 0 && rest[0] >= '0' && rest[0] <= '9' && length < len(rest); rest = rest[1:] {
			length = 10*length + int(rest[0]-'0')
		}
		if length == 0 || length > len(rest) {
			return outer, inner
		}
		if !isTag {
			outer, inner = inner, rest[:length]
		}
		rest = rest[length:]
	}
}

// unspelt are the words of a type's name that its symbols may have as a letter or two, or not at all.
var unspelt = strings.Fields(`std __cxx11 allocator basic_string char_traits basic_istream basic_ostream basic_iostream const volatile noexcept decltype nullptr
	void bool true false char wchar_t char8_t char16_t char32_t short int long signed unsigned float double __int128`)

// MayMention gives a quick test that all symbols pass whose demangled name holds a class's, and few others.
func MayMention(class string) func(symbol string) bool {
	var spelt []string
	if !strings.ContainsAny(class, "({'") { // Casts, lambdas and characters are each compiler's own to spell.
		for word := range strings.FieldsFuncSeq(class, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !unicode.IsDigit(rune(word[0])) && !slices.Contains(unspelt, word) {
				spelt = append(spelt, strconv.Itoa(len(word))+word)
			}
		}
	}
	return func(symbol string) bool {
		return !slices.ContainsFunc(spelt, func(word string) bool { return !strings.Contains(symbol, word) })
	}
}

// Mangle gives the symbol of a global or a static member, or "" where that takes more than its name.
func Mangle(variable string) string {
	parts, mangled := Split(variable), ""
	if strings.ContainsAny(variable, "<({") {
		return ""
	} else if len(parts) == 1 {
		return variable
	}
	for i, part := range parts {
		if i == 0 && part == "std" {
			mangled = "St"
		} else {
			mangled += strconv.Itoa(len(part)) + part
		}
	}
	if len(parts) == 2 && parts[0] == "std" {
		return "_Z" + mangled
	}
	return "_ZN" + mangled + "E"
}

// Spelling gives what stands for a class's own name in its symbols.
func Spelling(class string) string {
	if short, has := map[string]string{"std::istream": "Si", "std::ostream": "So", "std::iostream": "Sd"}[Short(class)]; has {
		return short
	}
	own := Own(class)
	return strconv.Itoa(len(own)) + own
}
