package view

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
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

func TestPagesReachEveryElementOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, next := rapid.IntRange(0, 30_000).Draw(t, "count"), 0
		var walk func([]*Node)
		walk = func(nodes []*Node) {
			if len(nodes) > 2*pageSize+1 {
				t.Fatalf("%d rows at one level", len(nodes))
			}
			for _, n := range nodes {
				if n.Read != nil {
					walk(n.load(context.Background()))
				} else if n.Name == strconv.Itoa(next) {
					next++
				} else {
					t.Fatalf("element %s where %d belongs", n.Name, next)
				}
			}
		}
		walk(Paged(0, count, func(start, count int) (nodes []*Node) {
			for i := range count {
				nodes = append(nodes, &Node{Name: strconv.Itoa(start + i)})
			}
			return nodes
		}))
		if next != count {
			t.Fatalf("reached %d of %d", next, count)
		}
	})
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

func TestEveryPositionHasItsColumn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l List
		line := rapid.StringOf(rapid.RuneFrom([]rune("a \t\x1bé中"))).Draw(t, "line")
		l.ShowLines([]string{line + "\r\n"}, rapid.IntRange(1, 8).Draw(t, "tab"), nil)
		for offset := range line {
			if at := (Position{0, offset}); l.At(0, l.Column(at)) != at {
				t.Fatalf("byte %d is in column %d, where %v is", offset, l.Column(at), l.At(0, l.Column(at)))
			}
		}
		l.SelectAll()
		if got := l.SelectedText(); got != strings.ReplaceAll(line, "\x1b", `\x1b`) {
			t.Fatalf("it is copied as %q", got)
		}
	})
}
