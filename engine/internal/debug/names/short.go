package names

import (
	"regexp"
	"strings"
	"sync"
)

// unversioned hides the standard libraries' versioned namespaces.
var unversioned = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("::__cxx11::", "::", "std::__1::", "std::", "std::__2::", "std::", "::_V2::", "::")
})

var gccInteger = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b((long long|long|short) (unsigned )?int|__int128 unsigned)\b`)
})

// respell gives integer types their usual names: gcc's "long unsigned int" is "unsigned long".
func respell(name string) string {
	if !strings.Contains(name, " int") && !strings.Contains(name, "128 unsigned") {
		return name
	}
	return gccInteger().ReplaceAllStringFunc(name, func(integer string) string {
		size, unsigned := strings.CutSuffix(strings.TrimSuffix(integer, " int"), " unsigned")
		if unsigned {
			return "unsigned " + size
		}
		return size
	})
}

var stringPrefixes = map[string]string{"char": "", "wchar_t": "w", "char8_t": "u8", "char16_t": "u16", "char32_t": "u32"}

// Short writes a C++ name as people do: std::vector<std::string>.
func Short(name string) string {
	return rewrite(respell(unversioned().Replace(name)), func(head string, arguments []string) string {
		for i, argument := range arguments {
			arguments[i] = constFirst(argument)
		}
		if !strings.HasPrefix(head, "std::") {
			return instance(head, arguments)
		}
		for len(arguments) > 1 && isDefault(head, arguments[len(arguments)-1], arguments[0]) {
			arguments = arguments[:len(arguments)-1]
		}
		if plain, basic := strings.CutPrefix(head, "std::basic_"); basic && len(arguments) == 1 {
			if prefix, known := stringPrefixes[arguments[0]]; known {
				return "std::" + prefix + plain
			}
		}
		return instance(head, arguments)
	})
}

// constFirst turns the demangler's "char const*" and clang's "const char *" into "const char*".
func constFirst(argument string) string {
	base := strings.TrimRight(argument, "*& ")
	declarator := strings.ReplaceAll(argument[len(base):], " ", "")
	if plain, isConst := strings.CutSuffix(base, " const"); isConst && !strings.HasSuffix(plain, "*") && !strings.HasSuffix(plain, ")") {
		base = "const " + plain
	}
	return base + declarator
}

func isDefault(head, argument, first string) bool {
	template, inner, _ := strings.Cut(strings.TrimSuffix(argument, ">"), "<")
	switch template {
	case "std::allocator":
		return head != "std::pair" && head != "std::tuple"
	case "std::char_traits", "std::less", "std::hash", "std::equal_to", "std::default_delete":
		return inner == first
	case "std::deque":
		return inner == first && (head == "std::stack" || head == "std::queue")
	case "std::vector":
		return inner == first && head == "std::priority_queue"
	}
	return head == "std::span" && (strings.HasPrefix(argument, "18446744073709551615") || strings.HasPrefix(argument, "4294967295"))
}

var rustNoise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`, alloc::alloc::Global|, std::(\w+::)+RandomState|(?P<before>^|[^:\w])(core|alloc|std)::([a-z_0-9]+::)+`)
})

// ShortRust writes a Rust type as people do: Vec<String>.
func ShortRust(name string) string { return rustNoise().ReplaceAllString(name, "$before") }

// ShortArguments shortens the type arguments of a Rust function, and leaves its own path.
func ShortArguments(name string) string {
	return rewrite(name, func(head string, arguments []string) string {
		for i, argument := range arguments {
			arguments[i] = ShortRust(argument)
		}
		return instance(head, arguments)
	})
}
