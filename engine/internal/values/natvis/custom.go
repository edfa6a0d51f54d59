package natvis

import (
	"cmp"
	"errors"
	"slices"

	"cairn/engine/internal/values/eval"
)

// block is a list of statements that is being run.
type block struct {
	*element
	at      int
	decided bool // One branch of the last If has been taken.
}

// customList runs the statements of CustomListItems up to each Item. Its Skip is left out, as that only saves time.
func (s *scope) customList(e *element) walker {
	var failure error
	for _, child := range e.children {
		if child.tag == "Variable" {
			v := eval.Decayed(s.evaluate(child.attr("InitialValue")))
			failure = cmp.Or(failure, blame(child, faultOf(v)))
			s.declare(child.attr("Name"), v)
		}
	}
	p := program{s, []block{{element: e}}}
	return func() (item *element, _ error) {
		for item == nil && failure == nil && len(p.blocks) > 0 {
			item, failure = p.advance()
		}
		return item, failure
	}
}

type program struct {
	*scope
	blocks []block
}

// advance runs one statement, and gives it if it is an Item.
func (p *program) advance() (item *element, err error) {
	b := &p.blocks[len(p.blocks)-1]
	if b.at == len(b.children) {
		return nil, p.finish(b)
	}
	e := b.children[b.at]
	b.at++
	switch e.tag {
	case "If":
		b.decided = false
	case "Elseif", "Else":
		if b.decided {
			return nil, nil
		}
	case "Loop", "Break", "Exec", "Item":
	default:
		return nil, nil
	}
	if applies, err := p.applies(e); !applies {
		return nil, err
	}
	switch e.tag {
	case "Item":
		return e, nil
	case "Exec":
		// A value that cannot be read matters only once it is used.
		if err := p.evaluate(e.text).Err; eval.IsFault(err) || errors.Is(err, errTooLong) {
			return nil, blame(e, err)
		}
	case "Break":
		p.leaveLoop()
	default:
		b.decided = e.tag != "Loop"
		p.blocks = append(p.blocks, block{element: e})
	}
	return nil, nil
}

// finish leaves a block, unless it is a loop that goes round again.
func (p *program) finish(b *block) (err error) {
	again := b.tag == "Loop"
	if again {
		again, err = p.holds(b.element)
	}
	b.at = 0
	if !again {
		p.blocks = p.blocks[:len(p.blocks)-1]
	}
	return cmp.Or(err, p.step())
}

// leaveLoop ends the innermost loop, or else the whole list.
func (p *program) leaveLoop() {
	for i, b := range slices.Backward(p.blocks) {
		if b.tag == "Loop" || i == 0 {
			p.blocks = p.blocks[:i]
			return
		}
	}
}
