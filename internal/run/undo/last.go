package undo

import (
	"encoding/json"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/stored"
)

// Last returns the run that "undo last" means in a folder: the newest that does more than answer or judge. It returns ""
// if there is none.
func Last(s *store.Store, dir string) (string, error) {
	ids, err := s.Nearby(dir)
	for _, id := range ids {
		if !onlyReads(s, id) && stored.LandedBy(s, id) == "" {
			return id, nil
		}
	}
	return "", err
}

// onlyReads says no in doubt, so that an undo never passes over a run that may have changed files.
func onlyReads(s *store.Store, id string) bool {
	first, _ := s.At(id, 1)
	started, ok := first.Event.Body.(*event.RunStarted)
	var b blueprint.Blueprint
	if !ok || json.Unmarshal(started.Definition, &b) != nil || len(b.Stages) == 0 {
		return false
	}
	return b.OnlyJudges() || !b.ChangesFiles()
}
