package variable

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Method is a question about a container that its elements answer, with nothing run.
type Method string

// The methods.
const (
	Size     Method = "size"
	Empty    Method = "empty"
	Front    Method = "front"
	Back     Method = "back"
	Count    Method = "count"
	Contains Method = "contains"
)

// Methods lists them all.
var Methods = []Method{Size, Empty, Front, Back, Count, Contains}

// MaxCompared is the most elements that a key is compared with.
const MaxCompared = 1 << 24

// The reasons why a method has no answer.
var (
	ErrNoCalls = errors.New("nothing is run in the target, so no function can be called; " +
		"containers have size(), empty(), front(), back() and count(key)")
	ErrNoContainer      = errors.New("no container that Cairn knows, and nothing is run in the target; name one of its members")
	ErrEmpty            = errors.New("it is empty")
	ErrTooManyToCompare = errors.New("it has more than 16,777,216 elements to compare")
)

// MethodNamed finds a method, by C++'s name for it or by Rust's or Java's.
func MethodNamed(name string) (method Method, known bool) {
	switch name {
	case "len", "length":
		return Size, true
	case "is_empty", "isEmpty":
		return Empty, true
	case "contains_key", "containsKey":
		return Contains, true
	}
	return Method(name), slices.Contains(Methods, Method(name))
}

// TakesKey reports whether the method has an argument.
func (m Method) TakesKey() bool { return m == Count || m == Contains }

// methodOf reads a step such as .count("a").
func methodOf(step string) (method Method, key string, isCall bool) {
	name, rest, opens := strings.Cut(strings.TrimLeft(step, ".->%"), "(")
	key = strings.TrimSpace(strings.TrimSuffix(rest, ")"))
	method, known := MethodNamed(name)
	return method, key, opens && known && step[0] != '[' && method.TakesKey() == (key != "")
}

func isCall(step string) bool {
	_, _, is := methodOf(step)
	return is
}

// isContainer is true of a string too, unless only reading it would tell its length.
func (v Variable) isContainer() bool {
	return v.Shape == Sequence || v.Shape == Map || v.Shape == String && (v.Length > 0 || strings.Trim(v.Text, `"'`) == "")
}

// answer works a method out for a runtime's container.
func (v Variable) answer(step string) Variable {
	method, key, _ := methodOf(step)
	switch {
	case !v.isContainer():
		return Absent(step, fmt.Errorf("%s is %w", v.Name, ErrNoContainer))
	case method == Size:
		return number(v.Length)
	case method == Empty:
		return truth(v.Length == 0)
	case v.Shape == String:
		return Absent(step, errors.New("a string has only size() and empty()"))
	case method.TakesKey():
		count, err := v.count(key)
		if err != nil {
			return Absent(step, err)
		} else if method == Contains {
			return truth(count > 0)
		}
		return number(count)
	case v.Length == 0:
		return Absent(step, ErrEmpty)
	case method == Front:
		return walk(v, []string{byPosition + "0]"})
	}
	return walk(v, []string{byPosition + strconv.FormatUint(v.Length-1, 10) + "]"})
}

func number(n uint64) Variable {
	digits := strconv.FormatUint(n, 10)
	return Variable{Text: digits, Number: digits, Shape: Number, Origin: Computed}
}

func truth(holds bool) Variable {
	v := number(0)
	if holds {
		v = number(1)
	}
	v.Text = strconv.FormatBool(holds)
	return v
}

// literal gives a whole number in decimal, and a string in double quotes, so that equal ones are spelt alike.
func literal(text string) (spelt string, isLiteral bool) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return strconv.FormatInt(n, 10), true
	}
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return `"` + strings.NewReplacer(`\"`, `"`, `\'`, `'`).Replace(text[1:len(text)-1]) + `"`, true
	}
	return text, false
}

// count compares a key with the keys or elements as they are shown, so it must be a literal that is shown whole.
func (v Variable) count(key string) (count uint64, err error) {
	const page, longestKey = 1 << 14, 48
	key, isLiteral := literal(key)
	switch {
	case !isLiteral || len(key) > longestKey:
		return 0, errors.New("in this language the key must be a whole number, or a short string in quotes")
	case v.Length > MaxCompared:
		return 0, ErrTooManyToCompare
	}
	for start := 0; start < int(v.Length); start += page {
		parts := v.Parts.Page(nil, start, page)
		for _, part := range parts {
			shown := part.Text
			if v.Shape == Map {
				shown = strings.TrimSuffix(strings.TrimPrefix(part.Name, "["), "]")
			} else if part.Unavailable != "" {
				return 0, errors.New(part.Unavailable)
			}
			if shown, _ = literal(shown); shown == key || v.Shape != Map && part.Shape == Number && part.Number == key {
				count++
			}
		}
		if len(parts) < min(page, int(v.Length)-start) {
			return 0, ErrCorrupt
		}
	}
	return count, nil
}

// Head gives a container with only its first elements.
func (v Variable) Head(count int) Variable {
	const longestText = 120
	switch {
	case v.Unavailable != "":
		return v
	case v.Shape != Sequence && v.Shape != Map:
		return Absent(v.Name, errors.New("a count after a comma needs a pointer, an array or a container"))
	case uint64(count) >= v.Length:
		return v
	}
	v.Text, v.Cut, v.Parts = "{", true, head{v.Parts, count}
	for _, part := range v.Parts.Page(nil, 0, longestText) {
		if len(v.Text) > longestText {
			break
		} else if v.Shape == Map {
			v.Text += part.Name + " = "
		}
		v.Text += part.Text + part.Unavailable + ", "
	}
	v.Text += "…} (" + strconv.FormatUint(v.Length, 10) + " in all)"
	return v
}

// head is the first of some parts.
type head struct {
	Parts
	count int
}

func (h head) Len() int { return h.count }

func (h head) Page(room []Variable, start, count int) []Variable {
	return h.Parts.Page(room, start, min(count, h.count-start))
}
