package dwarf

import (
	"debug/dwarf"
	"strconv"
	"strings"

	"cairn/engine/internal/base/binread"
)

func (e Entry) isTemplateArgument() bool {
	tag := e.Tag()
	return tag == dwarf.TagTemplateTypeParameter || tag == dwarf.TagTemplateValueParameter || tag == tagGNUTemplateTemplate
}

// IsTypeArgument reports whether the entry is a template's argument, and a type.
func (e Entry) IsTypeArgument() bool { return e.Tag() == dwarf.TagTemplateTypeParameter }

// templateArguments lists the entries of a template's arguments, with packs opened. A template with an empty pack has none.
func (e Entry) templateArguments() (arguments []Entry, isTemplate bool) {
	e.descendants(func(child Entry, _ int) bool {
		if child.isTemplateArgument() {
			arguments = append(arguments, child)
		}
		isTemplate = isTemplate || child.isTemplateArgument() || child.Tag() == tagGNUTemplatePack
		return child.Tag() == tagGNUTemplatePack
	})
	return arguments, isTemplate
}

// TemplateArguments lists the entries of a template's arguments, with packs opened.
func (t *Type) TemplateArguments() []Entry {
	return t.arguments.Get(func() []Entry {
		arguments, _ := t.Entry.templateArguments()
		return arguments
	})
}

// withArguments gives a name the template arguments that clang leaves out under -gsimple-template-names.
func (e Entry) withArguments(name string, steps *int) string {
	if !e.abbrev.children && !e.abbrev.inherits || strings.HasSuffix(name, ">") || e.isNamespace() || !e.Unit.mayShortenNames() {
		return name
	}
	for from := range e.lineage {
		if arguments, isTemplate := from.templateArguments(); isTemplate {
			spelt := make([]string, len(arguments))
			for i, argument := range arguments {
				spelt[i] = argument.spell(steps)
			}
			return name + "<" + strings.Join(spelt, ", ") + ">"
		}
	}
	return name
}

func (u *Unit) mayShortenNames() bool {
	u = u.withLanguage()
	return u.Language == C && !u.isC() && !u.ByGCC()
}

// spell writes a template's argument as clang does.
func (e Entry) spell(steps *int) string {
	switch e.Tag() {
	case tagGNUTemplateTemplate:
		return e.Attr(attrGNUTemplateName).String()
	case dwarf.TagTemplateTypeParameter:
		return e.Type().declare("", steps)
	}
	t, constant := e.Type().Plain(), e.Constant()
	numeral := strconv.FormatUint(constant.Uint(), 10)
	if t.Signed {
		numeral = strconv.FormatInt(binread.SignExtend(constant.Uint(), 8*int(min(max(t.size, 1), 8))), 10)
	}
	switch {
	case !constant.IsConstant():
		return "?"
	case t.Kind == Bool:
		return strconv.FormatBool(constant.Flag())
	case t.Kind == Enum, t.Kind == Character:
		return "(" + t.declare("", steps) + ")" + numeral
	}
	return numeral
}
