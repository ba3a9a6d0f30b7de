package schedule

import (
	"iter"
	"strings"
)

// Holdings are the paths and the locks that tasks hold. Finding a conflict takes no longer when more are held.
// The zero value holds nothing.
type Holdings struct {
	// holds has each path and each lock with its holder, in the order in which they were added.
	holds []hold
	// first has, for each claim, the index of the first hold that makes it.
	first map[claim]int
}

type hold struct{ task, what string }

// claim is something that a hold keeps other tasks from. Its name is in lower case.
type claim struct {
	kind claimKind
	name string
}

type claimKind int

const (
	// wholePath is a path with all that lies in it.
	wholePath claimKind = iota
	// partOfFolder is something that lies in a folder, at any depth.
	partOfFolder
	namedLock
)

// Add has a task hold its paths and its locks.
func (h *Holdings) Add(t Task) {
	if h.first == nil {
		h.first = map[claim]int{}
	}
	for _, path := range t.Paths {
		lower := strings.ToLower(path)
		h.holds = append(h.holds, hold{t.ID, describe(path)})
		h.claimForNewest(claim{wholePath, lower})
		for folder := range foldersAbove(lower) {
			h.claimForNewest(claim{partOfFolder, folder})
		}
	}
	for _, lock := range t.Locks {
		h.holds = append(h.holds, hold{t.ID, "the lock " + lock})
		h.claimForNewest(claim{namedLock, strings.ToLower(lock)})
	}
}

func (h *Holdings) claimForNewest(c claim) {
	if _, isMade := h.first[c]; !isMade {
		h.first[c] = len(h.holds) - 1
	}
}

// Conflict names the first holder of something that a task needs, and what that is. It is empty if there is none.
func (h *Holdings) Conflict(t Task) string {
	first := len(h.holds)
	avoid := func(c claim) {
		if at, isMade := h.first[c]; isMade {
			first = min(first, at)
		}
	}
	for _, path := range t.Paths {
		lower := strings.ToLower(path)
		avoid(claim{wholePath, lower})
		avoid(claim{partOfFolder, lower})
		for folder := range foldersAbove(lower) {
			avoid(claim{wholePath, folder})
		}
	}
	for _, lock := range t.Locks {
		avoid(claim{namedLock, strings.ToLower(lock)})
	}
	if first == len(h.holds) {
		return ""
	}
	return h.holds[first].task + " holds " + h.holds[first].what
}

// foldersAbove yields each folder that a path lies in, from "." down.
func foldersAbove(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if path == "." || !yield(".") {
			return
		}
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
	}
}

func describe(path string) string {
	if path == "." {
		return "every path"
	}
	return path
}
