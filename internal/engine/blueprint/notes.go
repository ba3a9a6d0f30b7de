package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

// Notes says what a run would do here that its operator should know beforehand.
// modelOf names the model that a stage would use, or "" if it has none; when it
// is nil, models are left out.
func (b *Blueprint) Notes(operator map[string]event.Permission, modelOf func(*Stage) string) Findings {
	var notes Findings
	for _, r := range b.Regions {
		if r.Seed == nil || r.Seed.Command == "" {
			continue
		}
		message := fmt.Sprintf("%q runs at the start, without approval", r.Seed.Command)
		fix := "to refuse it, pass --no-seed-commands"
		if operator[tool.Bash] == event.Deny {
			message = fmt.Sprintf("%q is skipped, because your settings deny bash", r.Seed.Command)
			fix = ""
		}
		notes = append(notes, b.note(regionPath(r.Name), "seed-command", message, fix))
	}
	for _, s := range b.Stages {
		notes = append(notes, b.stageNotes(s, operator)...)
		if f := s.FanOut; f != nil && f.Agent != nil {
			notes = append(notes, f.Agent.Notes(b.WorkerPermissions(s, operator), nil)...)
		}
		if modelOf != nil {
			notes = append(notes, b.modelNote(s, modelOf(s)))
		}
	}
	return notes
}

func (b *Blueprint) note(path, code, message, fix string) Finding {
	at := b.Places[path]
	return Finding{Severity: Note, Code: code, File: at.File, Line: at.Line, Key: cmp.Or(at.Path, path), Message: message, Fix: fix}
}

func (b *Blueprint) stageNotes(s *Stage, operator map[string]event.Permission) Findings {
	var notes Findings
	add := func(code, message, fix string) { notes = append(notes, b.note(stagePath(s.Name), code, message, fix)) }
	asking := slices.DeleteFunc(slices.Concat(s.Tools, s.NamedMCP()), func(name string) bool { return b.Permission(s, name, operator) != event.Ask })
	if len(asking) > 0 {
		add("asks", "each call of "+strings.Join(asking, ", ")+" needs approval", "to run unattended, pass --yes")
	}
	if s.Interactive {
		add("waits", "the stage waits for a person when it ends", "--yes skips the pause")
	}
	for _, p := range s.Points {
		if p.Insists {
			add("waits", "the point "+p.Name+" waits for a person, even with --yes", "answer it with tenon respond")
		} else {
			add("waits", "the point "+p.Name+" waits for a person", "--yes approves it")
		}
	}
	if len(s.RequiredTools) > 0 {
		add("waits", "--yes does not answer for "+strings.Join(s.RequiredTools, ", "), "")
	} else if i := slices.IndexFunc(s.Tools, tool.Asks); i >= 0 {
		add("waits", s.Tools[i]+" waits for a person", "with --yes the answer is no")
	}
	if b.mayDeadEnd(s) {
		add("dead-end", "the run fails if it comes here with no visits left for "+strings.Join(s.targetsOn(Always), ", "),
			`to go on instead, add an edge with condition = "dead_end"`)
	}
	return notes
}

func (b *Blueprint) modelNote(s *Stage, model string) Finding {
	if model == "" {
		return b.note(stagePath(s.Name), "model-missing", "none of the stage's models is available here", "set a provider's key, or pass --model PROVIDER/MODEL")
	}
	return b.note(stagePath(s.Name), "model", "would use "+model, "")
}

// mayDeadEnd reports whether every normal way out of the stage can be spent while the run is in it.
func (b *Blueprint) mayDeadEnd(s *Stage) bool {
	if s.canComplete() || len(s.targetsOn(DeadEnd)) > 0 {
		return false
	}
	next := map[string][]string{}
	for _, other := range b.Stages {
		next[other.Name] = other.targets()
	}
	for _, name := range s.targetsOn(Always) {
		if target := b.Stage(name); target == nil || target.MaxRevisits == nil || !reachable(next, name)[s.Name] {
			return false
		}
	}
	return true
}
