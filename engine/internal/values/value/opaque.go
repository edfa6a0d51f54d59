package value

import (
	"slices"

	"cairn/engine/internal/debug/dwarf"
)

// fixedByABI are the classes that programs often only declare, and whose layouts their libraries may not change.
var fixedByABI = []string{"QString", "QByteArray", "QVariant", "QDate", "QTime", "QDateTime", "_GHashTable"}

// NeedsNoDefinition reports whether a type that is only declared can be shown all the same.
func NeedsNoDefinition(t *dwarf.Type) bool { return slices.Contains(fixedByABI, t.Entry.Name()) }

// fixedSize gives the size of such a type, or 0.
func (c *Context) fixedSize(t *dwarf.Type) uint64 {
	if !NeedsNoDefinition(t) || t.QualifiedName() != t.Entry.Name() {
		return 0
	}
	word := uint64(c.Memory.Arch.WordSize)
	sizes := map[string]uint64{"QDate": 8, "QTime": 4, "QDateTime": word}
	switch qt5, qt6 := c.Program.HasLibrary("libQt5Core"), c.Program.HasLibrary("libQt6Core"); {
	case t.Entry.Name() == "_GHashTable":
		return 5*word + 20
	case qt5 == qt6:
		return 0
	case qt5:
		sizes["QString"], sizes["QByteArray"], sizes["QVariant"] = word, word, 8+word
	default:
		sizes["QString"], sizes["QByteArray"], sizes["QVariant"] = 3*word, 3*word, 4*word
	}
	return sizes[t.Entry.Name()]
}
