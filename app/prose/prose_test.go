package prose

import (
	"slices"
	"strings"
	"testing"
)

func TestFoldTemplates(t *testing.T) {
	for name, want := range map[string]string{
		"main": "main",
		"std::vector<std::pair<int, long> >::push_back": "std::vector<…>::push_back",
		"a<b>::c<d>":             "a<…>::c<…>",
		"std::operator<< <char>": "std::operator<< <…>",
		"Key::operator<":         "Key::operator<",
		"Box<T>::operator->":     "Box<…>::operator->",
		"call<fn() -> u8>":       "call<…>",
		"<Vec<T> as Drop>::drop": "<Vec<…> as Drop>::drop",
		"unbalanced<int":         "unbalanced<int",
	} {
		if got := FoldTemplates(name); got != want {
			t.Errorf("FoldTemplates(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	got := strings.Join([]string{Counted(1, "frame"), Counted(1234567, "frame")}, "; ")
	if want := "1 frame; 1,234,567 frames"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesGoLast(t *testing.T) {
	for name, want := range map[string]string{
		"ceph::Queue<a::b, 3>::push":    "ceph::Queue<…>::push | …Queue<…>::push | …push",
		"net/http.(*Server).Serve":      "net/http.(*Server).Serve | …http.(*Server).Serve | …(*Server).Serve | …Serve",
		"(anonymous namespace)::f<int>": "(anonymous namespace)::f<…> | …f<…> | …f…",
	} {
		if got := strings.Join(slices.Collect(Shorter(name)), " | "); got != want {
			t.Errorf("%s shortens to %s", name, got)
		}
	}
	got := strings.Join(slices.Collect(ShorterType("const std::unique_ptr<ceph::Op>::pointer &")), " | ")
	if got != "const unique_ptr<Op>::pointer & | const unique_ptr<…>::pointer &" {
		t.Errorf("the type shortens to %s", got)
	}
}
