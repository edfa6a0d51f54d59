package names

import (
	"strings"
	"testing"
)

var cases = []struct {
	apply      func(string) string
	name, want string
}{
	{Demangle, "_ZN5store5Shard5flushEi", "store::Shard::flush"},
	{Demangle, "_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE5clearEv", "std::vector<std::string>::clear"},
	{Demangle, "_ZN4bank6settle17h0123456789abcdefE", "bank::settle"},
	{Demangle, "_RNvCs1234_4bank6settle", "bank::settle"},
	{Demangle, "main", "main"},
	{Short, "std::map<int, long unsigned int, std::less<int>, std::allocator<std::pair<int const, long unsigned int> > >", "std::map<int, unsigned long>"},
	{Short, "std::set<int, std::less<void>, std::allocator<int> >", "std::set<int, std::less<void>>"},
	{Short, "std::__1::basic_string_view<char16_t, std::__1::char_traits<char16_t> >", "std::u16string_view"},
	{Short, "std::function<void (char const*, std::vector<int, std::allocator<int> >)>", "std::function<void (char const*, std::vector<int>)>"},
	{Short, "Box<char const*>::operator<<", "Box<const char*>::operator<<"},
	{Short, "Box<int", "Box<int"},
	{Short, "Box<oblong int_pair, long int>", "Box<oblong int_pair, long>"},
	{ShortRust, "std::collections::hash::map::HashMap<alloc::string::String, bank::Id, std::hash::random::RandomState, alloc::alloc::Global>", "HashMap<String, bank::Id>"},
	{ShortRust, "bank::core::ledger::Entry", "bank::core::ledger::Entry"},
	{ShortArguments, "core::ptr::drop_in_place<alloc::string::String>", "core::ptr::drop_in_place<String>"},
	{Template, "std::map<a<b>, c>::iterator", "std::map::iterator"},
	{func(name string) string { return strings.Join(Split(name), " | ") }, "a<b::c>::operator->::{lambda(d::e)}::f", "a<b::c> | operator-> | {lambda(d::e)} | f"},
}

func TestNames(t *testing.T) {
	for _, c := range cases {
		if got := c.apply(c.name); got != c.want {
			t.Errorf("%s gave %s, want %s", c.name, got, c.want)
		}
	}
	if !Same("Ring<char const*, 4ul>", "Ring<const char *, (unsigned long)4>") || Same("Ring<int, 4>", "Ring<int, 5>") {
		t.Error("Same goes by the spelling, or overlooks an argument")
	}
}

func FuzzNames(f *testing.F) {
	for _, c := range cases {
		f.Add(c.name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		Owners([]byte(name))
		MayMention(name)(Spelling(name) + Mangle(name))
		for _, apply := range []func(string) string{Demangle, Short, ShortRust, ShortArguments, Template, canonical} {
			if got := apply(name); len(got) > 2*max(len(name), 1<<maxDemangled) {
				t.Errorf("a name grew to %d bytes", len(got))
			}
		}
		if Join(Split(name)) != name || !strings.Contains(name, string(Stem([]byte(name)))) {
			t.Errorf("it is split into %q", Split(name))
		}
	})
}

func TestSymbolsLeadToTheirClasses(t *testing.T) {
	for symbol, class := range map[string]string{
		"_ZN5store5Shard5flushEv":                     "store::Shard",
		"_ZNK5store5Shard4sizeB5cxx11Ev":              "store::Shard",
		"_ZN5store5ShardD2Ev":                         "store::Shard",
		"_ZN5store5ShardB2v2plERKS0_":                 "store::Shard",
		"_ZTV5Shard":                                  "Shard",
		"_ZTVN5store4PoolINS_5ShardELm4EEE":           "store::Pool<store::Shard, 4UL>",
		"_ZNSt6vectorIN5store5ShardESaIS1_EE5clearEv": "std::vector<store::Shard, std::allocator<store::Shard> >",
		"_ZNSo5flushEv":                               "std::basic_ostream<char, std::char_traits<char> >",
	} {
		outer, inner := Owners([]byte(symbol))
		if (string(outer) != Own(class) && string(inner) != Own(class)) || !MayMention(class)(symbol) || !strings.Contains(symbol, Spelling(class)) {
			t.Errorf("%s has the owners %s and %s, and does not lead to %s", symbol, outer, inner, class)
		}
	}
	if MayMention("std::vector<store::Shard>")("_ZNSt6vectorIiSaIiEE5clearEv") {
		t.Error("a vector of int passes for one of shards")
	}
	for name, want := range map[string]string{"total": "total", "store::total": "_ZN5store5totalE", "std::cout": "_ZSt4cout", "std::ios_base::in": "_ZNSt8ios_base2inE", "Pool<int>::size": ""} {
		if got := Mangle(name); got != want {
			t.Errorf("%s is mangled as %q, want %q", name, got, want)
		}
	}
}
