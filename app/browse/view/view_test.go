package view

import (
	"context"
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
