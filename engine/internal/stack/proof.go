package stack

import (
	"cmp"
	"fmt"
	"slices"

	"cairn/engine/internal/code/dataflow"
	"cairn/engine/internal/code/instruction"
	"cairn/engine/internal/values/variable"
)

// maxProofSteps bounds what is shown of a proof, as recursion can hand a value down through any number of frames.
const maxProofSteps = 256

// proofLines writes proofs out by frame, the outermost first: its instructions, and then what was found in it.
func (s *Stack) proofLines(proofs []*dataflow.Proof) (lines []variable.ProofLine) {
	pending := slices.Clone(proofs)
	for i := 0; i < len(pending); i++ {
		step := pending[i]
		if i == maxProofSteps {
			lines = append(lines, variable.ProofLine{Frame: step.Frame, Text: "The value comes from further frames, in the same way"})
			break
		}
		pending = append(pending, step.Rests...)
		for _, addr := range step.Instructions() {
			if in, err := instruction.Decode(s.Thread.target.Memory, addr, false); err == nil {
				lines = append(lines, variable.ProofLine{Frame: step.Frame, Address: addr, Text: in.Text})
			}
		}
		if text := s.finding(step); text != "" {
			lines = append(lines, variable.ProofLine{Frame: step.Frame, Text: text})
		}
	}
	slices.SortStableFunc(lines, func(a, b variable.ProofLine) int {
		return cmp.Or(cmp.Compare(b.Frame, a.Frame), cmp.Compare(a.Address-1, b.Address-1), cmp.Compare(a.Text, b.Text))
	})
	for i := range lines {
		lines[i].Function = s.Place(lines[i].Frame).Title()
	}
	return slices.Compact(lines)
}

// finding says what one step of a proof takes from a frame, or gives "".
func (s *Stack) finding(step *dataflow.Proof) string {
	register := s.Thread.target.Arch.RegisterName(step.Register)
	switch step.Source {
	case dataflow.InRegister:
		return fmt.Sprintf("%s still holds %#x", register, step.Number)
	case dataflow.InSlot:
		return fmt.Sprintf("The slot at %v, whose address no other code has, still holds %#x", s.scopeAt(step.Frame).entrySP().Add(step.At), step.Number)
	case dataflow.InArgument:
		return fmt.Sprintf("The call in progress was passed %#x in %s", step.Number, register)
	case dataflow.Received:
		return fmt.Sprintf("It was entered with %#x in %s", step.Number, register)
	case dataflow.Recorded:
		return fmt.Sprintf("The compiler records that the call in progress passed %#x in %s", step.Number, register)
	case dataflow.Located:
		return fmt.Sprintf("The compiler records where the variable is at %#x, by which every path comes", step.At)
	}
	return ""
}
