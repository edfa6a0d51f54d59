package ui

import (
	"image"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"cairn/app/browse/panes"
)

const primary = desktop.MouseButtonPrimary

func openEditing(t testing.TB) *user { return openCrash(t, "values/editing.cpp", "g++ -g") }

func (u *user) copied(want string) {
	u.Helper()
	u.press("Ctrl+C")
	if got := u.clipboard(); got != want {
		u.Fatalf("%q was copied, want %q", got, want)
	}
}

func TestTextIsSelectedAndCopiedWithItsTabs(t *testing.T) {
	u := openEditing(t)
	l := u.listOf(panes.Source)
	u.dragIn(l, u.onText(l, "i < 2; ", "i++"), u.onText(l, "sum += ", "items"))
	u.copied("i++)\n\t\tsum += ")
	u.clicksAt(l, u.onText(l, "items[i].ce", "nts"), primary, 2)
	u.copied("cents")
	u.press("Shift+Right")
	u.copied("cents;")
	u.clicksAt(l, u.onText(l, "return ", "sum"), primary, 3)
	u.copied("\treturn sum;\n")
	u.press("Home", "Ctrl+Shift+Right")
	u.copied("return")
	u.press("Ctrl+A", "Ctrl+C")
	u.expect("the whole file", u.clipboard(), "struct Item {\n\tstd::string name;")

	wide := u.onText(l, "", "return sum").X
	u.command("tabs 2")
	if narrow := u.onText(l, "", "return sum").X; wide-narrow != 6*l.painter.width(l.model.Row(0).Cells[0])/4 {
		t.Errorf("a tab ends at %d, and at %d when it is six columns narrower", wide, narrow)
	}

	u.press("Alt+D")
	u.clicksAt(l, u.onText(l, "  ", "call"), primary, 2)
	u.copied("callq")
}

func TestTheLongTextViewerSelects(t *testing.T) {
	u := openEditing(t)
	u.do(func() { u.act(func() { u.model.ShowText("Text", strings.Repeat("word ", 150)+"\n\tlast line") }) })
	l := u.prompt.list
	u.dragIn(l, l.rows[0].text[1].area.Min.Add(image.Pt(1, 9)), u.onText(l, "last", " line"))
	u.do(func() { l.TypedShortcut(&fyne.ShortcutCopy{}) })
	if rest, whole := strings.CutSuffix(u.clipboard(), "word \n\tlast"); !whole || strings.ReplaceAll(rest, "word ", "") != "" || len(rest) > 700 {
		t.Errorf("%q was copied", u.clipboard())
	}
}

func TestRowsAreSelectedWithShiftAndCtrl(t *testing.T) {
	u := openEditing(t)
	u.click(panes.Variables, "tax 20")
	u.holding = fyne.KeyModifierControl
	u.click(panes.Variables, "sum 776")
	u.holding = 0
	u.copied("tax  20  int\nsum  776  int")

	u.click(panes.Frames, "Cart::total")
	u.holding = fyne.KeyModifierShift
	u.click(panes.Frames, "main")
	u.holding = 0
	u.press("Ctrl+C")
	if lines := strings.Split(u.clipboard(), "\n"); len(lines) != 2 || !strings.Contains(lines[1], "main at") {
		t.Errorf("%q was copied", lines)
	}
	u.see(panes.Variables, "sum 776")

	u.click(panes.Variables, "tax 20")
	for action, want := range map[string]string{"the name": "tax", "the value": "20", "the type": "int"} {
		u.choose("copy " + action)
		u.expect(action, "<"+u.clipboard()+">", "<"+want+">")
	}
}

// peeked gives the first row of the value that shows when the pointer rests on some text, or "".
func (u *user) peeked(before, after string) string {
	u.Helper()
	l := u.listOf(panes.Source)
	u.pointAt(l, u.onText(l, before, after))
	if !u.desk.peek.Visible() {
		return ""
	}
	return strings.Join(visible(u.desk.peek.list), "\n")
}

func TestANameShowsItsValueOnHover(t *testing.T) {
	u := openEditing(t)
	u.expect("a member", u.peeked("if (last->", "cents"), "last->cents 320")
	u.expect("a method", u.peeked("&items.", "back"), `items.back() {name = "rice"`)
	u.expect("a caller's local", u.peeked("cart.total(", "tax"), "main\ntax 20")
	u.expect("the loop's counter", u.peeked("(int ", "i = 7"), "i 7")
	for _, c := range [][2]string{{"items[", "i]"}, {"items[i].", "cents"}, {"return ", "cents / 10"}, {"// ", "Adds"}, {"sum = ", "fee"}} {
		if got := u.peeked(c[0], c[1]); got != "" {
			t.Errorf("%s|%s, which has no value in this frame, shows %q", c[0], c[1], got)
		}
	}

	u.expect("a member of this", u.peeked("sum += ", "items"), "items size=2")
	source, tree := u.listOf(panes.Source), u.desk.peek.list
	u.do(source.MouseOut)
	u.pointAt(tree, u.on(tree, "[1]"))
	u.clickAt(tree, tree.rows[u.seeIn(tree, "[1]")].twisty.Max.Sub(image.Pt(5, 5)), primary)
	u.seeIn(tree, "[1]", `name "rice"`)
	u.press("Escape")
	if u.desk.peek.Visible() {
		t.Error("the value stays after Escape")
	}

	u.dragIn(source, u.onText(source, "if (", "last"), u.onText(source, "prices[1]", " + sum"))
	u.expect("a selection", u.peeked("last->cents ", "+"), "last->cents + prices[1] 326")
	u.press("Right", "Ctrl+Right", "Space")
	u.seeIn(tree, "sum 776")
}

func TestTheValuesOfTheCrashedLineAreInView(t *testing.T) {
	u := openEditing(t)
	u.do(func() { u.Resize(fyne.NewSize(1024, 640)) })
	l := u.listOf(panes.Source)
	var shown string
	for _, line := range l.noteLines(&l.painter, l.model.Current(), l.painter.canvas.Rect.Dx()) {
		shown += line.String()
	}
	u.expect("the values beneath the line", shown, `last->cents = 320, prices = 0x`)
	u.expect("the values beneath the line", shown, `prices[1] = 6, sum = 776, tax = 20, last->name = "rice"`)

	thumb := l.bars[1].thumb
	u.dragIn(l, thumb.Min, thumb.Min.Add(image.Pt(1000, 0)))
	if thumb.Empty() || l.shift == 0 || l.shift != l.widest {
		t.Errorf("the bar %v has scrolled by %d of %d", thumb, l.shift, l.widest)
	}
}

func TestFindGoToALineAndGoToADefinition(t *testing.T) {
	u := openEditing(t)
	l := u.listOf(panes.Source)
	u.press("Ctrl+F")
	u.write("ZEBRA")
	u.expect("the count", l.model.Found, "No matches")
	u.press("Escape", "Ctrl+F")
	u.write("struct")
	u.seeCursor(panes.Source, "struct Item")
	u.press("Return")
	u.expect("the count", l.model.Found, "2 of 2")
	u.press("Shift+Return", "Escape", "F3")
	u.seeCursor(panes.Source, "struct Cart")

	u.press("Ctrl+G")
	u.write("99")
	u.seeIn(u.prompt.list, "from 1 to 42")
	u.press("BackSpace", "BackSpace")
	u.write("29")
	u.press("Return")
	u.seeCursor(panes.Source, "29 int sum")

	u.holding = fyne.KeyModifierControl
	u.clickAt(l, u.onText(l, "owner->", "doubled"), primary)
	u.holding = 0
	u.seeCursor(panes.Source, "12 int doubled")
	u.tap(u.toolbar, "Back", primary)
	u.seeCursor(panes.Source, "29 int sum")
	u.clickAt(l, u.onText(l, "&items.", "back"), primary)
	u.press("F12")
	u.expect("the heading", l.model.Caption, "stl_vector.h")
	u.seeCursor(panes.Source, "back()")
	u.click(panes.Frames, "Cart::total")
	u.seeCursor(panes.Source, "▶ 34")
}

func TestIntelSyntaxAndTheGridOfBytes(t *testing.T) {
	u := openSmall(t)
	u.press("Alt+D")
	u.see(panes.Disassembly, "%r")
	u.tap(u.desk.centre.tools, "Intel", primary)
	u.seeCursor(panes.Disassembly, "mov*ptr [")
	u.press("Alt+M")
	u.write("request")
	u.press("Return")
	u.tap(u.desk.centre.tools, "Bytes", primary)
	u.seeCursor(panes.Memory, "▶ 0x* 2a 00 00 00")
	u.write("0x10")
	u.press("Return")
	u.seeCursor(panes.Memory, "?? ?? ??*not mapped")
}
