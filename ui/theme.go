package ui

import (
	"image/color"

	"cairn/app/browse/settings"
	"cairn/app/browse/view"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// palette is the colours of one variant of the theme.
type palette struct {
	paper, panel, header, border   color.RGBA
	selected, idle, hover, current color.RGBA // Rows: the cursor's with and without the focus, the mouse's, the frame's.
	alarm, thumb, faint            color.RGBA
	raised                         color.RGBA // What floats over the panes.
	chosen, found                  color.RGBA // Text that is selected, and that matches.
	tones                          [view.Tones]color.RGBA
}

func rgb(value uint32) color.RGBA {
	return color.RGBA{R: uint8(value >> 16), G: uint8(value >> 8), B: uint8(value), A: 0xff}
}

func lightPalette() *palette {
	return &palette{
		paper: rgb(0xffffff), panel: rgb(0xf9fafb), header: rgb(0xeff1f4), border: rgb(0xd5d8de),
		selected: rgb(0xd2e1ff), idle: rgb(0xe3e6eb), hover: color.RGBA{R: 2, G: 4, B: 8, A: 16}, current: rgb(0xfff1c2),
		alarm: rgb(0xfdefee), thumb: rgb(0xc0c4cc), faint: rgb(0x9aa1ad), raised: rgb(0xffffff), chosen: rgb(0xb3d0ff), found: rgb(0xffe08a),
		tones: [...]color.RGBA{
			view.Plain: rgb(0x16181d), view.Dim: rgb(0x626977), view.Keyword: rgb(0x8a2fb0), view.Number: rgb(0x0a5bc4),
			view.Quoted: rgb(0x16722c), view.TypeName: rgb(0x0b6e78), view.Callee: rgb(0x734f12), view.Warning: rgb(0x9a5700),
			view.Danger: rgb(0xc0262d), view.Link: rgb(0x1f5fd6),
		},
	}
}

func darkPalette() *palette {
	return &palette{
		paper: rgb(0x1b1d21), panel: rgb(0x202328), header: rgb(0x292c32), border: rgb(0x393d45),
		selected: rgb(0x2b416b), idle: rgb(0x353941), hover: color.RGBA{R: 12, G: 13, B: 15, A: 15}, current: rgb(0x413a20),
		alarm: rgb(0x35252a), thumb: rgb(0x50555f), faint: rgb(0x6b7280), raised: rgb(0x30343c), chosen: rgb(0x2f5394), found: rgb(0x5c4618),
		tones: [...]color.RGBA{
			view.Plain: rgb(0xe2e5ea), view.Dim: rgb(0x969dab), view.Keyword: rgb(0xcf9bf0), view.Number: rgb(0x7dbcff),
			view.Quoted: rgb(0x8fce8b), view.TypeName: rgb(0x62c8c8), view.Callee: rgb(0xe3cf94), view.Warning: rgb(0xefb45a),
			view.Danger: rgb(0xff8585), view.Link: rgb(0x7fabff),
		},
	}
}

// look is the theme: Fyne's own widgets and the painted panes both take their colours and sizes from it.
type look struct {
	fyne.Theme
	settings    *settings.Settings
	light, dark *palette
	faces       map[faceKey]*typeface
	fonts       *systemFonts
}

func newLook(chosen *settings.Settings, fonts *systemFonts) *look {
	return &look{
		Theme: theme.DefaultTheme(), settings: chosen, fonts: fonts,
		light: lightPalette(), dark: darkPalette(), faces: map[faceKey]*typeface{},
	}
}

func (l *look) variant() fyne.ThemeVariant {
	switch l.settings.Theme {
	case "light":
		return theme.VariantLight
	case "dark":
		return theme.VariantDark
	}
	return fyne.CurrentApp().Settings().ThemeVariant()
}

func (l *look) palette() *palette {
	if l.variant() == theme.VariantDark {
		return l.dark
	}
	return l.light
}

// Color implements fyne.Theme.
func (l *look) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	p := l.palette()
	switch name {
	case theme.ColorNameBackground:
		return p.header
	case theme.ColorNameMenuBackground, theme.ColorNameOverlayBackground:
		return p.raised
	case theme.ColorNameShadow: // It is all the edge that a menu has.
		return p.faint
	case theme.ColorNameInputBackground:
		return p.paper
	case theme.ColorNameForeground:
		// Fyne's menus take the low byte of 95% of this alpha for their keys, which an opaque colour makes too faint to read.
		r, g, b, _ := p.tones[view.Plain].RGBA()
		return color.RGBA64{R: uint16(r), G: uint16(g), B: uint16(b), A: 0xff80}
	case theme.ColorNamePlaceHolder, theme.ColorNameDisabled:
		return p.tones[view.Dim]
	case theme.ColorNamePrimary:
		return p.tones[view.Link]
	case theme.ColorNameInputBorder:
		return p.border
	case theme.ColorNameSeparator:
		return p.thumb
	case theme.ColorNameFocus:
		return p.selected
	case theme.ColorNameSelection:
		return p.chosen
	}
	return l.Theme.Color(name, l.variant())
}

// Size implements fyne.Theme.
func (l *look) Size(name fyne.ThemeSizeName) float32 {
	size := l.Theme.Size(name)
	switch name {
	case theme.SizeNameText:
		size = proseSize
	case theme.SizeNamePadding, theme.SizeNameInputRadius, theme.SizeNameSelectionRadius:
		size = 3
	case theme.SizeNameInnerPadding:
		size = 5
	}
	return l.zoomed(size)
}

// zoomed gives a length at the user's zoom, in whole units so that painted pixels stay sharp.
func (l *look) zoomed(length float32) float32 { return whole(length * l.settings.Zoom) }
