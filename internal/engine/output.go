package engine

import (
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

const (
	outputNote        = "This stage must submit the run's answer, and has not. Call submit_output with it."
	closingOutputNote = "This stage has no turns left. In this one last reply only submit_output and context writes run.\n"
)

// owesOutput reports whether the stage must still submit an answer.
func (v *visit) owesOutput() bool { return v.stage.Output.Required && !v.outputSettled }

// demand asks for the required regions and the answer that the stage still owes, or is empty.
func (s *State) demand() string {
	text := requiredNote(s.missingRegions(), s.visit.stage)
	if s.visit.owesOutput() {
		text += "\n" + outputNote
	}
	return strings.TrimSpace(text)
}

// waive gives up on all that demand asks for.
func (s *State) waive() Effect {
	record := s.abandon(s.missingRegions())
	if s.visit.owesOutput() {
		record = append(record, s.flag(event.FlagOutputMissing, ""), s.report(blueprint.ErrorReportRegion, "submitted no answer."))
	}
	return record
}

func (v *visit) closingNote() string {
	if v.owesOutput() {
		return closingOutputNote
	}
	return closingNote
}

// stagePrompt is the stage's own prompt, with what its mode adds.
func stagePrompt(stage *blueprint.Stage) string {
	text := stage.Prompt
	if stage.FanOut != nil {
		text += "\n\n" + splitInstructions(stage.FanOut)
	}
	if stage.Output.Required {
		text += "\n\nBefore you end this stage, call submit_output with the run's answer."
	}
	if format := stage.Output.Format; format != "" {
		text += "\nThe answer's format: " + format
	}
	if more := stage.Output.Instructions; more != "" {
		text += "\n" + more
	}
	return strings.TrimSpace(text)
}
