package engine

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lazy"
	"github.com/tenon/tenon/internal/tool"
)

const (
	giveUpMark = "GIVE UP:"
	cureMark   = "CURE:"

	agentGiveUp = "In place of calling give_up, make the first line of your final message: " + giveUpMark + " the reason. " +
		"If the machine is at fault, and not the task, add a line: " + cureMark + " what the user must do."

	mendedNote = "The user has resumed the run, and may have mended the environment. Try again what failed, and go on with the task."
)

// surrender is an author's word that it cannot go on. The zero value is none.
type surrender struct {
	Reason string
	// Cure is set if the author blames the environment.
	Cure string
}

func surrenderIn(call event.Call) surrender {
	var given surrender
	if json.Unmarshal(call.Args, &given) != nil {
		return surrender{Reason: string(call.Args)}
	}
	return surrender{cmp.Or(strings.TrimSpace(given.Reason), "no reason given"), cureIn(given.Cure)}
}

// noCure matches what models put in an optional field that they have no use for.
var noCure = lazy.Regexp(`(?i)^\PL*(none|nothing|no( cure)?|n/?a|null|nil|undefined|unknown|empty|not (applicable|needed|required))?( (needed|required|known))?\PL*$`)

func cureIn(text string) string {
	if noCure().MatchString(text) {
		return ""
	}
	return strings.TrimSpace(text)
}

// surrender returns the visit's, from a call or from a CLI's final message. It can only fail a run.
func (s *State) surrender() surrender {
	const decoration = " \t\r\n*#`"
	v := s.visit
	text, found := strings.CutPrefix(strings.TrimLeft(v.final, decoration), giveUpMark)
	if !found || s.agent() == "" || !v.stage.Grants(tool.GiveUp) {
		return v.gaveUp
	}
	reason, cure, _ := strings.Cut(text, cureMark)
	return surrender{cmp.Or(strings.Trim(reason, decoration), "no reason given"), cureIn(strings.Trim(cure, decoration))}
}

// afterSurrender ends the run. If the environment is blamed, the visit stays open, and goes on once the run has been resumed.
func (s *State) afterSurrender() Effect {
	switch given := s.surrender(); {
	case given.Cure == "":
		return s.finish(event.EndedGivingUp, nil, failed(event.CauseGaveUp, "the model gave up: %s", given.Reason))
	case s.visit.mayBeMended:
		return note(event.NoteMended, mendedNote)
	default:
		return End(failed(event.CauseEnvironment, "the model says that the environment is at fault: %s\nIts cure: %s", given.Reason, given.Cure))
	}
}
