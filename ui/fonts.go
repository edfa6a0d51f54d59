package ui

import (
	"io"
	"log"
	"sync"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"

	"cairn/app/browse/work"
)

// systemFonts finds a font for each character that Fyne's own lack, in the folders that fontconfig's settings name.
// That can take seconds, so it is done in the background.
type systemFonts struct {
	jobs    *work.Group
	found   map[rune]*font.Face // Nil until one is found.
	onFound func(rune)
}

func newSystemFonts(jobs *work.Group, onFound func(rune)) *systemFonts {
	return &systemFonts{jobs, map[rune]*font.Face{}, onFound}
}

// having gives a font that has a character. It is nil if there is none, or until onFound tells of one.
func (f *systemFonts) having(char rune) *font.Face {
	face, sought := f.found[char]
	if !sought {
		f.found[char] = nil
		f.jobs.Start(nil, "", func(*work.Task) func() {
			face := installed().resolve(char)
			return func() {
				f.found[char] = face
				f.onFound(char)
			}
		})
	}
	return face
}

type fontIndex struct {
	sync.Mutex
	fonts *fontscan.FontMap
}

var installed = sync.OnceValue(func() *fontIndex {
	fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
	_ = fonts.UseSystemFonts("") // Without them, a missing glyph shows as its code.
	fonts.SetQuery(fontscan.Query{Families: []string{fontscan.Monospace, fontscan.SansSerif}})
	return &fontIndex{fonts: fonts}
})

func (index *fontIndex) resolve(char rune) *font.Face {
	index.Lock()
	defer index.Unlock()
	if face := index.fonts.ResolveFace(char); face != nil {
		if _, has := face.NominalGlyph(char); has {
			return face
		}
	}
	return nil
}
