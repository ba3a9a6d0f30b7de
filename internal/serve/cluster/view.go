package cluster

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/loop/board"
)

// lookAhead is how many tasks a view holds beyond those that could fill every lane. It keeps a long backlog out of the history.
const lookAhead = 50

// viewOf returns a view that a history may hold. It keeps the tasks that own paths and the first that could start, with digests for their paths and locks.
func viewOf(whole board.View, salt string) board.View {
	done := map[string]bool{}
	for _, t := range whole.Tasks {
		done[t.ID] = t.Status == schedule.Done
	}
	v, left := board.View{Slots: whole.Slots, Serial: whole.Serial}, whole.Slots+lookAhead
	for _, t := range whole.Tasks {
		free := t.Status == schedule.Pending && !slices.ContainsFunc(t.Needs, func(id string) bool { return !done[id] })
		if free {
			left--
		}
		if free && left >= 0 || t.Status == schedule.Running || t.Status == schedule.Landing {
			v.Tasks = append(v.Tasks, schedule.Task{ID: t.ID, Paths: digests(t.Paths, salt), Locks: digests(t.Locks, salt), Status: t.Status})
		}
	}
	return v
}

// digests overlap just where the paths do.
func digests(paths []string, salt string) (hidden []string) {
	for _, path := range paths {
		parts := strings.Split(strings.ToLower(path), "/")
		for i, part := range parts {
			sum := sha256.Sum256([]byte(salt + part))
			if path != "." {
				parts[i] = fmt.Sprintf("%x", sum[:6])
			}
		}
		hidden = append(hidden, strings.Join(parts, "/"))
	}
	return hidden
}
