package board

import (
	"testing"

	"github.com/tenon/tenon/event"
)

func TestRequiringPartialNeitherLowersCodeNorAsksTestsOfDocs(t *testing.T) {
	for kind, want := range map[event.TaskKind]event.Verdict{event.CodeTask: event.Proven, event.RefactorTask: event.Clean, event.DocsTask: ""} {
		var lane Lane
		lane.Kind = kind
		if got := lane.Required(event.Partial); got != want {
			t.Errorf("a lane of the kind %s requires %q, want %q", kind, got, want)
		}
	}
}
