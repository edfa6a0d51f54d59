package natvis

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cairn/engine/internal/base/lazy"
)

// Limits on a file, far above those that libraries publish.
const (
	MaxFileSize = 16 << 20
	maxNesting  = 100
)

// element is one of a file's XML elements.
type element struct {
	tag        string
	attributes []xml.Attr
	text       string
	children   []*element
	line       int
}

func (e *element) attr(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// flag reads an attribute of XML's boolean type.
func (e *element) flag(name string, usual bool) bool {
	text := e.attr(name)
	if text == "" {
		return usual
	}
	return text == "1" || strings.EqualFold(text, "true")
}

// child gives the first child with a tag, or nil.
func (e *element) child(tag string) *element {
	for _, c := range e.children {
		if c.tag == tag {
			return c
		}
	}
	return nil
}

// inView reports whether the element has a part in a view. The usual view has no name.
func (e *element) inView(view string) bool {
	lists := func(views string) bool {
		return view != "" && slices.ContainsFunc(strings.Split(views, ";"), func(v string) bool { return strings.TrimSpace(v) == view })
	}
	included := e.attr("IncludeView")
	return (included == "" || lists(included)) && !lists(e.attr("ExcludeView"))
}

// file is a natvis file, which is parsed only when a type whose name it mentions is shown.
type file struct {
	path    string
	text    string
	err     error // Why it cannot be read.
	rank    int   // The lowest is tried first.
	builtIn bool

	parsed   lazy.Value[*contents]
	isParsed atomic.Bool
}

type contents struct {
	err        error
	entries    []*element
	rules      map[string][]*rule // By the type's name, without its scope and arguments.
	intrinsics []*element         // Those that all its entries share.
}

// rule is one of the names of an entry.
type rule struct {
	file        *file
	entry       *element
	pattern     string
	priority    int
	inheritable bool
}

// newFile takes a file's bytes, which are UTF-8 unless a byte-order mark says otherwise.
func newFile(path string, data []byte) *file {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return &file{path: path, text: string(text), err: err}
}

// mayName is false only if no entry is for types of that name.
func (f *file) mayName(own string) bool { return f.isParsed.Load() || strings.Contains(f.text, own) }

// problem says why the file is of no use, as far as that is known without parsing one that seems whole.
func (f *file) problem() error {
	if f.isParsed.Load() || !strings.Contains(f.text, "</AutoVisualizer>") {
		return f.contents().err
	}
	return nil
}

func (f *file) contents() *contents {
	return f.parsed.Get(func() *contents {
		defer f.isParsed.Store(true)
		root, err := parse(f.text)
		c := &contents{err: cmp.Or(f.err, err), rules: map[string][]*rule{}}
		if c.err != nil {
			return c
		}
		for _, e := range root.children {
			switch e.tag {
			case "Intrinsic":
				c.intrinsics = append(c.intrinsics, e)
			case "Type":
				c.add(f, e)
			}
		}
		return c
	})
}

var priorities = []string{"Low", "MediumLow", "Medium", "MediumHigh", "High"}

func (c *contents) add(f *file, entry *element) {
	c.entries = append(c.entries, entry)
	for _, e := range append([]*element{entry}, entry.children...) {
		if e != entry && e.tag != "AlternativeType" {
			continue
		}
		r := &rule{
			file: f, entry: entry, pattern: respell(e.attr("Name")),
			priority:    slices.Index(priorities, cmp.Or(e.attr("Priority"), entry.attr("Priority"), "Medium")),
			inheritable: e.flag("Inheritable", entry.flag("Inheritable", true)),
		}
		own := ownName(r.pattern)
		c.rules[own] = append(c.rules[own], r)
	}
}

func parse(text string) (*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open, texts := []*element{{}}, [][]byte{nil}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if last == maxNesting {
				return nil, fmt.Errorf("line %d: its elements are nested more than %d deep", line, maxNesting)
			}
			e := &element{tag: token.Name.Local, attributes: token.Attr, line: line}
			open[last].children = append(open[last].children, e)
			open, texts = append(open, e), append(texts, nil)
		case xml.EndElement:
			open[last].text = strings.TrimSpace(string(texts[last]))
			open, texts = open[:last], texts[:last]
		case xml.CharData:
			texts[last] = append(texts[last], token...)
		}
	}
	if root := open[0].child("AutoVisualizer"); root != nil {
		return root, nil
	}
	return nil, errors.New("it has no AutoVisualizer element, so it is no natvis file")
}
