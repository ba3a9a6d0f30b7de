// Package stored answers questions about a run from its journal alone, whether or not a process drives it.
package stored

import (
	"fmt"
	"maps"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/journal/store"
)

// Spent is what counts against a run's budget. It is 0 for a run that was never stored.
func Spent(s *store.Store, id string) (float64, error) {
	events, err := s.Events(id)
	if err != nil || len(events) == 0 {
		return 0, err
	}
	state, err := engine.Replay(events, ecosystem.IsCode)
	if err != nil {
		return 0, err
	}
	return state.Spent(), nil
}

// LastSetup returns the setup that a run was last started or resumed with, with the flags that it was queued with since, and the folder that it started in.
func LastSetup(s *store.Store, id string) (setup event.Setup, dir string, err error) {
	err = s.Each(id, 0, func(r store.Record) error {
		switch b := r.Event.Body.(type) {
		case *event.RunStarted:
			setup = b.Setup
			dir = b.Dir
		case *event.RunResumed:
			setup = b.Setup
		case *event.RunQueued:
			flags := map[string]string{}
			maps.Copy(flags, setup.Flags)
			maps.Copy(flags, b.Flags)
			setup.Flags = flags
		}
		return nil
	})
	return setup, dir, err
}

// Started returns a run's first event.
func Started(s *store.Store, id string) (*event.RunStarted, error) {
	first, err := s.At(id, 1)
	started, isRun := first.Event.Body.(*event.RunStarted)
	if err == nil && !isRun {
		err = fmt.Errorf("%s is a loop, and this needs a run", id)
	}
	return started, err
}

// LandedBy returns the run that a loop is to land, or "" for any other loop and for a run.
func LandedBy(s *store.Store, id string) string {
	first, _ := s.At(id, 1) // whoever reads it next reports that
	if started, isLoop := first.Event.Body.(*event.LoopStarted); isLoop {
		return started.LandsRun
	}
	return ""
}
