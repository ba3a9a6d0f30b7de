package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

const (
	// floodFiles is how many new files are more likely a program's output than somebody's writing.
	floodFiles = 500
	// floodFolders is how many of their folders are named.
	floodFolders = 5

	floodNote = "Your change adds %d new files: %s. A reviewer has to read all of them, and the run fails if its budget cannot pay for that. " +
		"Delete those that the task does not ask for, such as a program's output. If they all belong to the change, say so and finish."
)

// holdForFlood asks the author, once in a run, to remove stray files before a reviewer is paid to read them.
// What stays is reviewed in full, since any file may be code or a test's input, whatever its name.
func (s *State) holdForFlood(ending event.Ending) Effect {
	canTidy := ending == event.EndedNormally && !s.visit.stage.Fresh && !s.visit.onlyReads() && s.canHold()
	if s.evidence.toldOfFlood || s.Touched() || !canTidy {
		return nil
	}
	total := 0
	counts := map[string]int{}
	for name, change := range s.files.changed {
		if change.Before == "" {
			total++
			counts[window.TopFolder(name)]++
		}
	}
	if total < floodFiles {
		return nil
	}
	fullestFirst := func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }
	folders := slices.SortedFunc(maps.Keys(counts), fullestFirst)
	var places []string
	for _, folder := range folders[:min(len(folders), floodFolders)] {
		places = append(places, fmt.Sprintf("%d in %s", counts[folder], folder))
	}
	return note(event.NoteFlood, fmt.Sprintf(floodNote, total, strings.Join(places, ", ")))
}
