package stack_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generated program is a chain of calls that ends in abort. It is run as it is written, so each variable's values are known.

const outside = `
volatile unsigned long never, armed = 1, two = 2, five = 5;
void sink(unsigned long x) { never = never & x; }
unsigned long same(unsigned long x) { return x; }
void bump(unsigned long *p) { *p += 7; }
`

const prelude = `extern volatile unsigned long never, armed, two, five;
void sink(unsigned long), bump(unsigned long *), abort(void);
unsigned long same(unsigned long);
`

type wholeType struct {
	name   string
	bits   int
	signed bool
}

var (
	word  = wholeType{"unsigned long", 64, false}
	types = []wholeType{word, word, {"unsigned", 32, false}, {"int", 32, true}, {"short", 16, true}, {"unsigned char", 8, false}}
)

// convert gives a number as the type holds it, widened again.
func (t wholeType) convert(n uint64) uint64 {
	if t.signed {
		return uint64(int64(n<<(64-t.bits)) >> (64 - t.bits))
	}
	return n << (64 - t.bits) >> (64 - t.bits)
}

type variable struct {
	wholeType
	constant bool
	history  []string // Its values in the last call, in decimal.
	now      uint64
}

func (v *variable) set(n uint64) {
	v.now = v.convert(n)
	if v.signed {
		v.history = append(v.history, fmt.Sprint(int64(v.now)))
	} else {
		v.history = append(v.history, fmt.Sprint(v.now))
	}
}

func (v *variable) declared(name string) string {
	if v.constant {
		return "const " + v.name + " " + name
	}
	return v.name + " " + name
}

type function struct {
	name       string
	inlined    bool
	parameters []string
	variables  map[string]*variable
	lines      []int // Of its call, and of a twin that the compiler may have merged with it.
}

func (f *function) head() string {
	var parameters []string
	for _, name := range f.parameters {
		parameters = append(parameters, f.variables[name].declared(name))
	}
	kind := "__attribute__((noinline))"
	if f.inlined {
		kind = "static inline __attribute__((always_inline))"
	}
	return fmt.Sprintf("%s unsigned long %s(%s)", kind, f.name, strings.Join(parameters, ", "))
}

type generator struct {
	*rand.Rand
	assigns bool // Variables change, in loops, in switches and through pointers.
	lines   []string
}

func (g *generator) line(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) pick(f *function) string {
	return slices.Sorted(maps.Keys(f.variables))[g.IntN(len(f.variables))]
}

func (g *generator) newVariable() *variable {
	return &variable{wholeType: types[g.IntN(len(types))], constant: g.chance(25)}
}

// term gives an expression, and its value as the variables are now.
func (g *generator) term(f *function) (string, uint64) {
	a, b, k := g.pick(f), g.pick(f), 2+g.Uint64N(1<<20)
	x, y := f.variables[a].now, f.variables[b].now
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf("%dul", k), k
	case 1:
		return fmt.Sprintf("%s + %dul", a, k), x + k
	case 2:
		return fmt.Sprintf("%s * 3ul ^ %s", a, b), x*3 ^ y
	case 3:
		return fmt.Sprintf("same(%s + %dul)", a, k), x + k
	}
	return a, x
}

// change writes a statement that assigns a variable.
func (g *generator) change(f *function) {
	name := g.pick(f)
	v, k := f.variables[name], g.Uint64N(1000)
	text, value := g.term(f)
	switch kind := g.IntN(5); {
	case v.constant:
	case kind == 0 && v.wholeType == word:
		g.line("bump(&%s);", name)
		v.set(v.now + 7)
	case kind == 1:
		g.line("for (unsigned long i = 0; i < two; i++) sink(%s += %dul);", name, k)
		v.set(v.now + k)
		v.set(v.now + k)
	case kind == 2:
		g.line("switch (five) { case 1: sink(1); case 2: sink(2); break; case 3: sink(%s); return 3; case 4: sink(4);", name)
		g.line("case 5: %s = %s; case 6: sink(6); break; case 7: sink(7); return 7; case 8: sink(8); }", name, text)
		v.set(value)
	case kind == 3:
		g.line("if (never) %s = %s;", name, text)
	default:
		g.line("%s = %s;", name, text)
		v.set(value)
	}
}

// call writes a call of the next function, and with taken, gives that its parameters.
func (g *generator) call(f, callee *function, taken bool) string {
	if callee == nil {
		return "(abort(), 0)"
	}
	var arguments []string
	for _, name := range callee.parameters {
		text, value := g.term(f)
		arguments = append(arguments, text)
		if taken {
			callee.variables[name].set(value)
		}
	}
	target := callee.name
	if !callee.inlined && g.chance(15) {
		target = "to_" + target
	}
	return target + "(" + strings.Join(arguments, ", ") + ")"
}

func (g *generator) body(f, callee *function) {
	g.line("%s {", f.head())
	for i := range g.IntN(5) {
		name, v := fmt.Sprint("v", i), g.newVariable()
		text, value := g.term(f)
		g.line("%s = %s;", v.declared(name), text)
		f.variables[name] = v
		v.set(value)
		if g.chance(50) {
			g.line("sink(%s);", g.pick(f))
		}
		if g.assigns && g.chance(50) {
			g.change(f)
		}
	}
	if g.chance(30) {
		g.line("if (never) return %s;", g.call(f, callee, false))
		f.lines = append(f.lines, len(g.lines))
	}
	after := ""
	for range g.IntN(4) {
		after += " + same(" + g.pick(f) + ")"
	}
	if g.assigns && callee != nil && g.chance(30) { // Only the last turn goes all the way, and the compiler may unroll them.
		turn := &variable{wholeType: word}
		turn.set(2)
		f.variables["turn"] = turn
		g.line("if (armed) for (unsigned long turn = 0; turn < 3; turn++) { armed = turn == 2; sink(%s%s); }", g.call(f, callee, true), after)
		f.lines = append(f.lines, len(g.lines))
		g.line("return 0; }")
		return
	}
	g.line("if (armed) return %s%s;", g.call(f, callee, true), after)
	f.lines = append(f.lines, len(g.lines))
	g.line("return %s; }", g.pick(f))
}

// generate gives a program's source, and its functions from the outermost on.
func generate(seed uint64, assigns bool) (string, []*function) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), assigns: assigns, lines: strings.Split(prelude, "\n")}
	chain := make([]*function, 12)
	for i := range chain {
		f := &function{name: fmt.Sprint("f", i), inlined: i > 0 && g.chance(25), variables: map[string]*variable{}}
		for n := range 1 + g.IntN(8) {
			name := fmt.Sprint("p", n)
			f.parameters, f.variables[name] = append(f.parameters, name), g.newVariable()
		}
		chain[i] = f
		g.line("%s;", f.head())
		if !f.inlined {
			g.line("__typeof__(%[1]s) *volatile to_%[1]s = %[1]s;", f.name)
		}
	}
	var arguments []string
	for _, name := range chain[0].parameters {
		value := g.Uint64()
		chain[0].variables[name].set(value)
		arguments = append(arguments, fmt.Sprintf("same(%dul)", value))
	}
	g.line("int main(void) { return f0(%s) & 1; }", strings.Join(arguments, ", "))
	for i, f := range chain {
		g.body(f, append(chain[1:], nil)[i])
	}
	return strings.Join(g.lines, "\n") + "\n", chain
}
