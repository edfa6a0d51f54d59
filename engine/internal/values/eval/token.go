package eval

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/engine/internal/debug/dwarf"
	"cairn/engine/internal/values/value"
	"cairn/engine/internal/values/variable"
)

var pairs = []string{"::", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"}

func isWord(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDigit(token string) bool { return token != "" && token[0] >= '0' && token[0] <= '9' }

func isName(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return isWord(first) && !isDigit(token)
}

// peek gives the next token, or "" at the end.
func (p *parser) peek() string {
	rest := p.text[p.at:]
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case isWord(first):
		size = len(rest) - len(strings.TrimLeftFunc(rest, isWord))
	case len(rest) >= 2 && slices.Contains(pairs, rest[:2]):
		size = 2
	}
	return rest[:size]
}

// number reads a literal, which may span several tokens: 1.5e-3.
func (p *parser) number() value.Value {
	start := p.at
	text := strings.ToLower(p.next())
	hex := strings.HasPrefix(text, "0x")
	for !hex && p.at == p.end && ((p.peek() == "." && !strings.Contains(text, ".")) || (strings.HasSuffix(text, "e") && strings.Contains("+-", p.peek()))) && p.peek() != "" {
		text += p.next()
		if p.at == p.end && (isDigit(p.peek()) || strings.EqualFold(p.peek(), "f") || strings.EqualFold(p.peek(), "l")) {
			text += strings.ToLower(p.next())
		}
	}
	text = strings.Replace(text, "i64", "ll", 1) // Microsoft's suffix.
	digits := strings.TrimRight(text, "ul")
	if n, whole := new(big.Int).SetString(digits, 0); whole && n.BitLen() <= 64 {
		suffix, size := text[len(digits):], 4
		unsigned := strings.Contains(suffix, "u") || n.BitLen() == 64 || (text[0] == '0' && n.BitLen() == 32 && !strings.Contains(suffix, "l"))
		if n.BitLen() > 32 || (n.BitLen() == 32 && !unsigned) || strings.Contains(suffix, "ll") {
			size = 8
		} else if strings.Contains(suffix, "l") {
			size = p.Memory.Arch.WordSize
		}
		return p.integer(n, p.integerType(size, !unsigned))
	}
	digits, t := text, doubleType
	if plain, single := strings.CutSuffix(text, "f"); single {
		digits, t = plain, floatType
	} else if plain, long := strings.CutSuffix(text, "l"); long {
		digits, t = plain, p.longDouble()
	}
	const precision = 256
	if f, _, err := big.ParseFloat(digits, 10, precision, big.ToNearestEven); err == nil && strings.ContainsAny(digits, ".e") {
		return p.float(f, t)
	}
	return p.fail(start, "this is not a number of up to 64 bits")
}

func (p *parser) quoted() value.Value {
	start := p.at
	literal, err := strconv.QuotedPrefix(p.text[start:])
	if strings.HasPrefix(p.text[start:], `'\0'`) {
		p.advance(4)
		return p.integer(new(big.Int), charType)
	} else if err != nil || literal == "''" {
		return p.fail(start, "the quotation is not closed, or holds a bad escape or not one character")
	}
	p.advance(len(literal))
	text, _ := strconv.Unquote(literal) // QuotedPrefix has checked it.
	if literal[0] == '"' {
		return p.Held(dwarf.ArrayOf(charType, uint64(len(text)+1)), append([]byte(text), 0), variable.Constant)
	}
	if r, _ := utf8.DecodeRuneInString(text); len(text) > 1 {
		return p.integer(big.NewInt(int64(r)), p.integerType(4, true))
	}
	return p.integer(big.NewInt(int64(text[0])), charType)
}

// name reads a qualified name. Template arguments belong to it in a type, or where "::" follows them.
func (p *parser) name(inType bool) (name string) {
	p.skipModule()
	if p.take("::") {
		name = "::"
	}
	for isName(p.peek()) {
		name += p.next()
		if arguments := Bracketed(p.text[p.at:], "<", ">"); arguments != "" && (inType || strings.HasPrefix(p.text[p.at+len(arguments):], "::")) {
			name += arguments
			p.advance(len(arguments))
		}
		if !p.take("::") {
			break
		}
		name += "::"
	}
	return name
}

// Bracketed gives the start of a text up to the bracket that closes its first character, or "".
func Bracketed(text, opening, closing string) string {
	for i, depth := 0, 0; i < len(text); i++ {
		if strings.IndexByte(opening, text[i]) >= 0 {
			depth++
		} else if depth == 0 {
			break
		} else if strings.IndexByte(closing, text[i]) >= 0 {
			depth--
		}
		if depth == 0 {
			return text[:i+1]
		}
	}
	return ""
}
