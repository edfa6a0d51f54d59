package view

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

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
