package syntax

import (
	"path/filepath"
	"strings"

	"cairn/app/browse/view"
)

// language is what tells one language's tokens from another's.
type language struct {
	keywords, types, constants string
	comment                    string // Begins one that ends with the line.
	blocks                     bool   // It has C's comments, and braces around functions.
	marks                      string // Each begins a directive or an annotation.
	anyCase                    bool
	fixedForm                  bool // A letter or a star in the first column begins a comment.
	patterns                   bool // A slash may begin a regular expression.
	lambdas                    bool // Brackets and then parentheses begin one.
	// opening gives the string that a text starts with, and the length of what opens it.
	opening func(text string) (literal, int)

	tones map[string]view.Style
}

const (
	cKeywords = `_Alignas _Alignof _Atomic _Generic _Noreturn _Static_assert _Thread_local alignas alignof asm break case const constexpr
		continue default do else enum extern for goto if inline register restrict return sizeof static static_assert struct switch
		thread_local typedef typeof union volatile while`
	cTypes = `_Bool _Complex auto bool char double float int long short signed unsigned void`
)

// languageOf goes by a file's extension, and for one with none by its first line. C++'s own headers have neither.
func languageOf(path, text string) *language {
	extension := strings.ToLower(filepath.Ext(path))
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && strings.Contains(first, "python") {
		extension = ".py"
	} else if strings.HasPrefix(first, "#!") && strings.Contains(first, "node") {
		extension = ".js"
	}
	l := rulesOf(extension)
	l.tones = map[string]view.Style{}
	for tone, list := range map[view.Style]string{view.Keyword: l.keywords, view.TypeName: l.types, view.Number: l.constants} {
		for word := range strings.FieldsSeq(list) {
			l.tones[word] = tone
		}
	}
	return &l
}

func rulesOf(extension string) language {
	l := language{comment: "//", blocks: true, marks: "#", opening: cString}
	switch extension {
	case ".c":
		l.keywords, l.types, l.constants = cKeywords, cTypes, "NULL false nullptr true"
	case ".s":
		l.marks = "#."
	case ".rs":
		l.keywords = `as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod move mut pub
			ref return self static struct super trait type union unsafe use where while`
		l.types = "Self bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize"
		l.constants, l.opening = "false true", rustString
	case ".go":
		l.keywords = `break case chan const continue default defer else fallthrough for func go goto if import interface map package
			range return select struct switch type var`
		l.types = `any bool byte complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16
			uint32 uint64 uintptr`
		l.constants, l.marks = "false iota nil true", ""
		l.opening = quotes(literal{end: "`", long: true}, quoted(`"`))
	case ".cs":
		l.keywords = `abstract as async await base break case catch checked class const continue default delegate do else enum event
			explicit extern finally fixed for foreach goto if implicit in interface internal is lock namespace new operator out override
			params private protected public readonly record ref return sealed sizeof stackalloc static struct switch this throw try
			typeof unchecked unsafe using virtual volatile while yield`
		l.types = "bool byte char decimal double float int long object sbyte short string uint ulong ushort var void"
		l.constants, l.opening = "false null true", cSharpString
	case ".java", ".kt", ".scala":
		l.keywords = `abstract assert break case catch class continue default do else enum extends final finally for if implements import
			instanceof interface native new package private protected public return static super switch synchronized this throw throws
			transient try volatile while`
		if extension != ".java" {
			l.keywords += " def fun match object override val when"
		}
		l.types, l.constants, l.marks = "boolean byte char double float int long short var void", "false null true", "@"
		l.opening = quotes(longQuoted(`"""`), quoted(`"`))
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx":
		l.keywords = `async await break case catch class const continue debugger default delete do else enum export extends finally for
			function if import in instanceof interface let new of return static super switch this throw try typeof var void while yield`
		l.constants, l.marks, l.patterns = "Infinity NaN false null true undefined", "@", true
		l.opening = quotes(longQuoted("`"), quoted(`"`), quoted("'"))
	case ".py", ".pyi", ".pyw", ".pyx":
		l = language{comment: "#", marks: "@", constants: "False None True", opening: pythonString}
		l.keywords = `and as assert async await break class continue def del elif else except finally for from global if import in is
			lambda nonlocal not or pass raise return try while with yield`
	case ".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08":
		l = language{comment: "!", marks: "#", anyCase: true, fixedForm: strings.Contains(".f .for .f77 ", extension+" ")}
		l.keywords = `allocatable allocate associate block call case class common contains continue cycle deallocate dimension do else
			elseif end enddo endif exit function goto if implicit in inout intent interface module none only optional out parameter
			pointer print private procedure program public pure read recursive return save select stop subroutine target then type
			use where while write`
		l.types, l.constants = "character complex double integer logical precision real", "false true"
		l.opening = quotes(literal{end: `"`}, literal{end: "'"})
	case ".adb", ".ads":
		l = language{comment: "--", anyCase: true, constants: "false null true", opening: quotes(literal{end: `"`})}
		l.keywords = `abs access aliased all and array begin body case constant declare delay do else elsif end entry exception exit for
			function generic if in is limited loop mod new not of or others out package pragma private procedure raise range record
			rem renames return reverse select subtype tagged task then type use when while with xor`
		l.types = "boolean character float integer natural positive string"
	default:
		l.keywords = cKeywords + ` and catch class co_await co_return co_yield concept const_cast consteval constinit decltype delete
			dynamic_cast explicit export final friend mutable namespace new noexcept not operator or override private protected public
			reinterpret_cast requires static_cast template this throw try typeid typename using virtual`
		l.types, l.constants, l.lambdas = cTypes, "NULL false nullptr true", true
	}
	return l
}

func quoted(quote string) literal     { return literal{end: quote, escapes: true} }
func longQuoted(quote string) literal { return literal{end: quote, escapes: true, long: true} }

// quotes gives the opening of strings that begin as they end.
func quotes(kinds ...literal) func(string) (literal, int) {
	return func(text string) (literal, int) {
		for _, kind := range kinds {
			if strings.HasPrefix(text, kind.end) {
				return kind, len(kind.end)
			}
		}
		return literal{}, 0
	}
}

// cutQuote takes apart the start of a text at its first double quote.
func cutQuote(text string) (prefix, body string, found bool) {
	const longestOpening = 24
	return strings.Cut(text[:min(len(text), longestOpening)], `"`)
}

func cString(text string) (literal, int) {
	switch prefix, body, found := cutQuote(text); {
	case found && prefix == "":
		return quoted(`"`), 1
	case found && strings.TrimLeft(prefix, "u8UL") == "R" && strings.Contains(body, "("):
		tag, _, _ := strings.Cut(body, "(")
		return literal{end: ")" + tag + `"`, long: true}, len(prefix) + len(tag) + 2
	}
	return literal{}, 0
}

func rustString(text string) (literal, int) {
	prefix, _, found := cutQuote(text)
	switch hashes := strings.TrimLeft(prefix, "bcr"); {
	case found && prefix == "":
		return longQuoted(`"`), 1
	case found && strings.HasSuffix(prefix, "r"+hashes) && strings.Trim(hashes, "#") == "":
		return literal{end: `"` + hashes, long: true}, len(prefix) + 1
	}
	return literal{}, 0
}

func cSharpString(text string) (literal, int) {
	if prefix, _, found := cutQuote(text); found && (prefix == "@" || prefix == "@$") {
		return literal{end: `"`, long: true, doubled: true}, len(prefix) + 1
	}
	return quotes(literal{end: `"""`, long: true}, quoted(`"`))(text)
}

func pythonString(text string) (literal, int) {
	prefix := len(text) - len(strings.TrimLeft(text, "bfrtuBFRTU"))
	kind, length := quotes(longQuoted(`"""`), longQuoted("'''"), quoted(`"`), quoted("'"))(text[prefix:])
	if length == 0 || prefix > 2 {
		return literal{}, 0
	}
	return kind, prefix + length
}
