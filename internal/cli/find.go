package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run/stored"
	"github.com/tenon/tenon/internal/run/undo"
)

// folderLoops lists the loops of the working folder, newest first.
func (a *app) folderLoops() (ids []string, err error) {
	s, err := a.host.Store()
	if err != nil {
		return nil, err
	}
	dir, err := a.host.WorkDir()
	if err != nil {
		return nil, err
	}
	return s.Loops(dir)
}

// findLoop reads the loop that the argument names, directly or by one of its runs. With no argument it reads the folder's newest.
func (a *app) findLoop(args []string) (*board.Board, error) {
	if len(args) == 0 || strings.EqualFold(args[0], "last") {
		ids, err := a.folderLoops()
		if err != nil || len(ids) == 0 {
			return nil, errors.Join(err, errors.New("this folder has had no loop; start one with tenon loop --backlog FILE"))
		}
		return loop.Current(a.store(), ids)
	}
	s, id, err := a.findRun(args)
	if err != nil {
		return nil, err
	}
	return loop.Read(s, loopOf(s, id))
}

// findChange is findRun for a command that is about a change. After a land, "last" is still the run that was landed.
func (a *app) findChange(args []string) (*store.Store, string, error) {
	s, id, err := a.findRun(args)
	if err == nil && (len(args) == 0 || store.IsLast(args[0])) {
		id = cmp.Or(stored.LandedBy(s, id), id)
	}
	return s, id, err
}

// findChangePastAsk is findChange, but "last" passes over the questions that were asked since.
func (a *app) findChangePastAsk(args []string) (*store.Store, string, error) {
	s, id, err := a.findChange(args)
	if err != nil || len(args) > 0 && !store.IsLast(args[0]) {
		return s, id, err
	}
	receipt, _ := s.Receipt(id) // a loop has none
	if receipt.Blueprint != askBlueprint {
		return s, id, nil
	}
	return a.lastThatWrites(s, id)
}

// lastThatWrites returns the folder's newest run that can change files, or else the given one.
func (a *app) lastThatWrites(s *store.Store, id string) (*store.Store, string, error) {
	dir, _ := a.host.WorkDir() // finding the given run has reported a failure that matters
	last, err := undo.Last(s, dir)
	return s, cmp.Or(last, id), err
}

// loopOf returns the loop that a run belongs to, or else the id as it is.
func loopOf(s *store.Store, id string) string {
	if receipt, err := s.Receipt(id); err == nil && receipt.Loop != "" {
		if exists, _ := s.Has(receipt.Loop); exists {
			return receipt.Loop
		}
	}
	return id
}

// findRun opens the store and resolves the RUN argument, which is "last" if there is none.
// If the last run is another folder's, it says so and returns that run.
func (a *app) findRun(args []string) (*store.Store, string, error) {
	name := "last"
	if len(args) > 0 {
		name = args[0]
	}
	id, otherFolder, err := a.resolveRun(name)
	if otherFolder != "" {
		a.tell("This folder has no runs. The last one is %s, in %s.", id, otherFolder)
	}
	if err != nil {
		return nil, "", err
	}
	return a.store(), id, nil
}

// findRunHere is findRun for a command that destroys something: "last" never means another folder's run.
func (a *app) findRunHere(name string) (*store.Store, string, error) {
	id, otherFolder, err := a.resolveRun(name)
	if otherFolder != "" {
		return nil, "", fmt.Errorf("this folder has no runs. The last one is %s, in %s; give its id if you mean it", id, otherFolder)
	}
	if err != nil {
		return nil, "", err
	}
	return a.store(), id, nil
}

// resolveRun opens the store, and turns an id, a prefix or "last" into an id.
// If the working folder has no runs, "last" is the newest of all, and otherFolder is where that ran.
func (a *app) resolveRun(name string) (id, otherFolder string, err error) {
	s, err := a.host.Store()
	if err != nil {
		return "", "", err
	}
	dir, err := a.host.WorkDir()
	if err != nil && a.dir != "" {
		return "", "", err
	}
	return s.Resolve(name, dir)
}

// listRunIDs opens the store and lists the runs, newest first: all, or with -C those of that folder.
func (a *app) listRunIDs(q store.Query) ([]string, error) {
	s, err := a.host.Store()
	if err == nil && a.dir != "" {
		q.Dir, err = a.host.WorkDir()
	}
	if err != nil {
		return nil, err
	}
	return s.List(q)
}
