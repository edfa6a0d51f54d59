// Package cfi reads call frame information, .eh_frame and .debug_frame, into rows of rules that
// recover a caller's registers. Every other way to step over a frame is expressed in these rows too.
package cfi

import (
	"fmt"
	"slices"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/binread"
)

// CFA stands for the canonical frame address where a rule names a register.
const CFA arch.Reg = 0xffff

// Kind is how a rule recovers a value.
type Kind uint8

// The kinds of rule.
const (
	Undefined    Kind = iota // It cannot be recovered.
	Same                     // The frame has not changed it.
	At                       // It is saved at the address Base+Offset.
	Is                       // It is Base+Offset.
	AtExpression             // It is saved at the address that Code computes.
	IsExpression             // It is what Code computes.
)

// Rule recovers the value that one register had in the caller.
type Rule struct {
	Reg    arch.Reg
	Kind   Kind
	Base   arch.Reg // A register of the frame itself, or CFA.
	Offset int64
	Code   []byte // A DWARF expression.
}

// Simplified turns the expressions that compilers write for a realigned stack, a register plus
// an offset and perhaps a load, into a rule that needs no expression machine.
func (r Rule) Simplified() Rule {
	const opDeref, opBreg0, opBreg31 = "\x06", 0x70, 0x8f
	c := binread.New(r.Code, binread.Format{})
	op, offset := c.U8(), c.SLEB()
	if op < opBreg0 || op > opBreg31 || c.Err() != nil {
		return r
	}
	if rest := string(c.Rest()); r.Kind == AtExpression && rest == "" || r.Kind == IsExpression && rest == opDeref {
		return Rule{Reg: r.Reg, Kind: At, Base: arch.Reg(op - opBreg0), Offset: offset}
	}
	return r
}

// Row is how to step over a frame that stands between Start and End.
type Row struct {
	Start, End arch.Addr
	CFA        Rule
	Return     arch.Reg // The register whose recovered value is the return address.
	Rules      []Rule
}

// Rule gives the rule for a register, if the row has one.
func (r *Row) Rule(reg arch.Reg) (Rule, bool) {
	for _, rule := range r.Rules {
		if rule.Reg == reg {
			return rule, true
		}
	}
	return Rule{Reg: reg, Kind: Same}, false
}

// Set replaces the rule for a register. Copies of the row keep theirs.
func (r *Row) Set(rule Rule) {
	r.unset(rule.Reg)
	r.Rules = append(r.Rules, rule)
}

// Save sets the rule that a register is saved at an offset from the CFA.
func (r *Row) Save(reg arch.Reg, offset int64) {
	r.Set(Rule{Reg: reg, Kind: At, Base: CFA, Offset: offset})
}

func (r *Row) unset(reg arch.Reg) {
	rules := append(make([]Rule, 0, len(r.Rules)+1), r.Rules...)
	r.Rules = slices.DeleteFunc(rules, func(rule Rule) bool { return rule.Reg == reg })
}

// Text writes the row for people: "CFA = rsp+16, rip = [CFA-8]".
func (r *Row) Text(a *arch.Arch) string {
	parts := []string{"CFA = " + r.CFA.text(a)}
	for _, rule := range r.Rules {
		parts = append(parts, a.RegisterName(rule.Reg)+" = "+rule.text(a))
	}
	return strings.Join(parts, ", ")
}

func (r Rule) text(a *arch.Arch) string {
	sum := "CFA"
	if r.Base != CFA {
		sum = a.RegisterName(r.Base)
	}
	if r.Offset != 0 {
		sum += fmt.Sprintf("%+d", r.Offset)
	}
	return [...]string{
		Undefined: "undefined", Same: "unchanged", At: "[" + sum + "]", Is: sum,
		AtExpression: "[an expression]", IsExpression: "an expression",
	}[min(r.Kind, IsExpression)]
}
