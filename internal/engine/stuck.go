package engine

import (
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
)

// progress notices turns that bring nothing the visit has not had before.
type progress struct {
	seen map[string]bool
	// stale counts such turns in a row, the one under way included until it brings something.
	stale  int
	warned bool
}

func (p *progress) beginTurn() { p.stale++ }

func (p *progress) see(mark string) {
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	if !p.seen[mark] {
		p.seen[mark] = true
		p.stale = 0
		p.warned = false
	}
}

// seeTree counts a tree as progress only the first time, so edits that undo each other do not.
func (p *progress) seeTree(from, to string) {
	if from != "" && from != to {
		if p.seen != nil {
			p.seen[from] = true
		}
		p.see(to)
	}
}

// resultFingerprint identifies a call together with its result.
func resultFingerprint(call event.Call, text string) string {
	if tool.Canonical(call.Name) == tool.Bash {
		text = withoutTimings(text)
	}
	h := fnv.New128a()
	fmt.Fprintf(h, "%s\x00%s\x00%s", call.Name, call.Args, text)
	return fmt.Sprintf("%x", h.Sum(nil))
}

// withoutTimings removes what differs between two runs of the same failing
// test: durations, clock times and addresses. Plain counts stay.
func withoutTimings(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		if !isDigit(text[i]) {
			out.WriteByte(text[i])
			i++
			continue
		}
		end := numberEnd(text, i)
		number := text[i:end]
		unit := timeUnit(text[end:])
		if unit == "" && !strings.HasPrefix(number, "0x") && !strings.ContainsAny(number, ".:") {
			out.WriteString(number)
		}
		i = end + len(unit)
	}
	return out.String()
}

// timeUnit returns the unit of time that text begins with, and the space before it, or is empty.
func timeUnit(text string) string {
	word := strings.TrimPrefix(text, " ")
	for _, unit := range []string{"ns", "µs", "us", "ms", "seconds", "secs", "s", "m"} {
		rest, ok := strings.CutPrefix(word, unit)
		if next, _ := utf8.DecodeRuneInString(rest); ok && !unicode.IsLetter(next) {
			return text[:len(text)-len(rest)]
		}
	}
	return ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// numberEnd returns where the number that starts at i ends. A dot or a colon between digits is part of it.
func numberEnd(text string, i int) int {
	if strings.HasPrefix(text[i:], "0x") {
		return len(text) - len(strings.TrimLeft(text[i+2:], "0123456789abcdefABCDEF"))
	}
	for ; i < len(text); i++ {
		separates := (text[i] == '.' || text[i] == ':') && i+1 < len(text) && isDigit(text[i+1])
		if !isDigit(text[i]) && !separates {
			break
		}
	}
	return i
}

// checkStuck takes a stuck edge whose threshold is reached. Going in circles is
// never left to run on: with no edge open, that one threshold ends the run.
func (s *State) checkStuck() Effect {
	v := s.visit
	circles := 0 // the lowest threshold of turns with no progress, if there is one
	for _, edge := range edgesOf(v.stage, blueprint.OnStuck) {
		if n := edge.Stuck.NoProgress; n > 0 && (circles == 0 || n < circles) {
			circles = n
		}
	}
	if circles > 0 && v.progress.stale > 0 && s.Touched() {
		return Snapshot{}
	}
	for _, edge := range s.eligibleEdges(blueprint.OnStuck) {
		if measure := v.stuckBy(edge.Stuck); measure != "" {
			return s.take(edge, event.EndedStuck, measure, s.report(blueprint.StuckReportRegion, "was interrupted: "+measure+"."))
		}
	}
	switch stale := v.progress.stale; {
	case circles == 0:
	case stale >= circles && s.firstEligible(blueprint.OnStuck) == nil:
		return s.finish(event.EndedStuck, nil, failed(event.CauseStuck, "stuck: in stage %s, %s", v.stage.Name, v.stuckBy(blueprint.Thresholds{NoProgress: circles})))
	case stale >= (circles+1)/2 && !v.progress.warned:
		return note(event.NoteRepeating, repeatingNote(stale))
	}
	return nil
}

// stuckBy states the first threshold reached and what was measured, or is empty.
func (v *visit) stuckBy(t blueprint.Thresholds) string {
	reached := func(value, threshold int) bool { return threshold > 0 && value >= threshold }
	for _, path := range slices.Sorted(maps.Keys(v.edits)) {
		if reached(v.edits[path], t.SameFileEdits) {
			return fmt.Sprintf("%d edits of %s reached stuck_after_same_file_edits = %d", v.edits[path], path, t.SameFileEdits)
		}
	}
	switch minutes := int(v.clock.Minutes()); {
	case reached(v.iterations, t.Iterations):
		return fmt.Sprintf("%d iterations reached stuck_after_iterations = %d", v.iterations, t.Iterations)
	case reached(v.toolCalls, t.ToolCalls):
		return fmt.Sprintf("%d tool calls reached stuck_after_tool_calls = %d", v.toolCalls, t.ToolCalls)
	case reached(minutes, t.Minutes):
		return fmt.Sprintf("%d minutes reached stuck_after_minutes = %d", minutes, t.Minutes)
	case reached(v.progress.stale, t.NoProgress):
		return fmt.Sprintf("%d turns in a row with no new result and no new change reached stuck_after_no_progress = %d", v.progress.stale, t.NoProgress)
	}
	return ""
}
