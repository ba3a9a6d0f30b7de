package cli

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

// findLane returns the lane that a name stands for: LOOP/LANE, or a lane of the folder's newest loop. A run's whole id stays the run's.
func (a *app) findLane(name string) (_ *board.Board, _ board.Lane, found bool, err error) {
	loopName, laneName, isQualified := strings.Cut(name, "/")
	if !isQualified {
		if id, _, _ := a.resolveRun(name); store.IsLast(name) || strings.EqualFold(id, name) {
			return nil, board.Lane{}, false, nil
		}
		loopName = "last"
		laneName = name
	}
	b, err := a.findLoop([]string{loopName})
	if err != nil && !isQualified {
		return nil, board.Lane{}, false, nil // it may still be a run
	}
	if err != nil {
		return nil, board.Lane{}, false, err
	}
	lanes := b.Lanes()
	if i := slices.IndexFunc(lanes, func(l board.Lane) bool { return strings.EqualFold(l.ID, laneName) }); i >= 0 {
		return b, lanes[i], true, nil
	}
	if isQualified {
		err = fmt.Errorf("%s has no lane %q; tenon board %[1]s lists them", b.ID, laneName)
	}
	return nil, board.Lane{}, false, err
}

// laneChange is a lane's patch, as --json gives it.
type laneChange struct {
	Loop   string           `json:"loop"`
	Lane   string           `json:"lane"`
	Status event.LaneStatus `json:"status"`
	Run    string           `json:"run"`
	Files  []string         `json:"files"`
	Diff   string           `json:"diff"`
}

func (a *app) changeOfLane(ctx context.Context, b *board.Board, lane board.Lane, stat bool) (laneChange, error) {
	var patch strings.Builder
	files, err := loop.LaneDiff(ctx, a.store(), b, lane, stat, &patch)
	if err != nil {
		return laneChange{}, fmt.Errorf("the change of lane %s cannot be read: %w", lane.ID, err)
	}
	return laneChange{b.ID, lane.ID, lane.Status, lane.LastRun(), append([]string{}, files...), patch.String()}, nil
}

func (a *app) diffLane(ctx context.Context, b *board.Board, lane board.Lane, stat bool) error {
	change, err := a.changeOfLane(ctx, b, lane, stat)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(change)
	case len(change.Files) == 0:
		a.tell("Lane %s of %s is %s, and has changed no file.", lane.ID, b.ID, lane.Status)
		return nil
	}
	return a.printPatch(bytes.NewBufferString(change.Diff))
}

// diffLoop prints the patches of the lanes that have landed. Work that has not is left out, as the result may be applied.
func (a *app) diffLoop(ctx context.Context, id string, stat bool) error {
	b, err := loop.Read(a.store(), id)
	if err != nil {
		return err
	}
	var patch bytes.Buffer
	changes := []laneChange{}
	files := []string{}
	for _, lane := range loop.LandedLanes(a.store(), b) {
		change, err := a.changeOfLane(ctx, b, lane, stat)
		if err != nil {
			return err
		}
		if len(change.Files) > 0 {
			changes = append(changes, change)
			files = append(files, change.Files...)
			fmt.Fprintf(&patch, "# %s (%s): %s\n%s", lane.ID, lane.Status, prose.Line(lane.Title, 100), change.Diff)
		}
	}
	a.tellOfUnlanded(b)
	slices.Sort(files)
	switch {
	case a.json:
		return a.printJSON(map[string]any{"run": id, "lanes": changes, "files": slices.Compact(files), "diff": patch.String()})
	case len(changes) == 0:
		a.tell("No lane of %s has landed a change.", id)
		return nil
	}
	return a.printPatch(&patch)
}

func (a *app) tellOfUnlanded(b *board.Board) {
	var ids []string
	for _, lane := range b.Lanes() {
		if !lane.Landed() && len(lane.Runs) > 0 {
			ids = append(ids, lane.ID)
		}
	}
	if ids != nil {
		a.tell("Left out, as not landed: %s. To see such work: tenon diff %s/%s", strings.Join(ids, ", "), b.ID, ids[0])
	}
}
