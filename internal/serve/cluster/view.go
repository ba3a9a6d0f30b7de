package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/loop/board"
)

// lookAhead is how many tasks a view holds beyond those that could fill every lane. It keeps a long backlog out of the history.
const lookAhead = 50

// viewForHistory returns the part of a board's view that may be stored in Temporal's history. It keeps the tasks that are at work or
// landing, and the first that could start. Their paths and locks are replaced by hashes.
func viewForHistory(whole board.View, salt string) board.View {
	isDone := schedule.IsDone(whole.Tasks)
	v := board.View{Slots: whole.Slots, Serial: whole.Serial}
	left := whole.Slots + lookAhead
	for _, t := range whole.Tasks {
		canStart := left > 0 && t.Status == schedule.Pending && !slices.ContainsFunc(t.Needs, func(id string) bool { return !isDone(id) })
		if canStart {
			left--
		}
		ownsPaths := t.Status == schedule.Running || t.Status == schedule.Landing
		if ownsPaths || canStart {
			v.Tasks = append(v.Tasks, schedule.Task{ID: t.ID, Paths: hashPaths(t.Paths, salt), Locks: hashPaths(t.Locks, salt), Status: t.Status})
		}
	}
	return v
}

// hashPaths replaces each part of each path by a salted hash. Two results overlap exactly when the two paths do.
func hashPaths(paths []string, salt string) (hidden []string) {
	for _, path := range paths {
		hidden = append(hidden, hashPath(path, salt))
	}
	return hidden
}

func hashPath(path, salt string) string {
	if path == "." {
		return path
	}
	hidden := make([]byte, 0, 64)
	for part := range strings.SplitSeq(strings.ToLower(path), "/") {
		sum := sha256.Sum256([]byte(salt + part))
		hidden = hex.AppendEncode(append(hidden, '/'), sum[:6])
	}
	return string(hidden[1:])
}
