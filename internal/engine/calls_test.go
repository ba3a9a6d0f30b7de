package engine

import (
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

func TestEveryToolIsAnsweredInExactlyOnePlace(t *testing.T) {
	b, err := parseBlueprint("[stages.work]\n")
	if err != nil {
		t.Fatal(err)
	}
	s := newSim(t, b, usualSetup(b), nil)
	s.record(&event.StageEntered{Stage: "work", Visit: 1})
	for _, name := range tool.Names() {
		byEngine := s.state.answerOwnTool(event.Call{Name: name}, name) != nil
		if byItself := tool.Lookup(name).Run != nil; byItself == byEngine {
			t.Errorf("%s has a Run: %t, and the engine answers it: %t", name, byItself, byEngine)
		}
	}
}
