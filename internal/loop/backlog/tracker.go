package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

// card is an entry of a tracker: Backlog.md, Taskmaster or beads.
type card struct {
	// key is what other cards call it, and id what its task is called.
	key, id, title string
	// spec is what is asked for. The remarks, such as comments, may grow without making it another task.
	spec, remarks string
	state         state
	// why says why it is set aside.
	why string
	// rank is lower for a card that should start sooner.
	rank   int
	needs  []string
	parent string
	// ownWork is set for a card that asks for work of its own even when it has subtasks.
	ownWork bool
	// foreign is set for a card that is known, but is not among those to work on.
	foreign bool
}

func (c *card) putAside(format string, args ...any) {
	if c.state == open {
		c.state = setAside
		c.why = fmt.Sprintf(format, args...)
	}
}

// setStatus reads the usual words for a status. It sets the card aside for any other, and reports whether it knew this one.
func (c *card) setStatus(status string) (known bool) {
	c.state = open
	switch word := squash(status); {
	case among(word, "done complete completed finished closed merged resolved cancelled canceled wontfix wontdo duplicate obsolete rejected archived tombstone"):
		c.state = finished
	case status == "" || among(word, "todo open new ready pending planned backlog doing started notstarted inprogress wip"):
	default:
		c.putAside("the status is %.40q", status)
		return among(word, "blocked deferred review inreview onhold hold waiting draft icebox testing qa")
	}
	return true
}

func rankOf(priority string) int {
	return cmp.Or(map[string]int{"critical": 1, "urgent": 1, "high": 2, "low": 4}[squash(priority)], 3)
}

// sections joins the texts that are not empty, each under its title. They come in pairs of a title and a text.
func sections(pairs ...string) string {
	var texts []string
	for pair := range slices.Chunk(pairs, 2) {
		if text := strings.TrimSpace(pair[1]); text != "" {
			texts = append(texts, "### "+pair[0]+"\n\n"+text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// tracker is cards, with the ways between them.
type tracker struct {
	byKey, children map[string][]*card
}

// addCards makes a task of each card that is not finished, most urgent first. A tracker keeps its finished cards for
// years, so those are only counted.
func (b *Backlog) addCards(cards []*card) {
	t := tracker{byKey: map[string][]*card{}, children: map[string][]*card{}}
	ids := names{}
	var left []*card
	for _, c := range cards {
		c.id = ids.take(c.id, c.title)
		t.byKey[c.key] = append(t.byKey[c.key], c)
		if c.parent != "" && c.parent != c.key {
			t.children[c.parent] = append(t.children[c.parent], c)
		}
		if !c.foreign {
			b.Total++
		}
		if !c.foreign && c.state != finished {
			left = append(left, c)
		}
	}
	slices.SortStableFunc(left, func(x, y *card) int { return cmp.Compare(x.rank, y.rank) })
	needs := t.order(left)
	for i, c := range left {
		if len(t.children[c.key]) > 0 && !c.ownWork {
			c.putAside("the work is in the subtasks")
		}
		task := event.Task{ID: c.id, Title: cmp.Or(cleanTitle(c.title), c.id), Spec: c.spec, Background: t.background(c), Cuttable: c.state == setAside}
		for _, j := range needs[i] {
			task.Needs = append(task.Needs, left[j].id)
		}
		if task.Cuttable {
			b.setAside(c.id, c.why)
		}
		b.Tasks = append(b.Tasks, task)
	}
}

// order gives the cards that each must wait for. It sets aside those that could never start.
func (t tracker) order(cards []*card) [][]int {
	index := map[*card]int{}
	for i, c := range cards {
		index[c] = i
	}
	needs := make([][]int, len(cards))
	if len(cards) > taskcheck.MaxTasks {
		return needs // so many are refused
	}
	for i, c := range cards {
		for _, need := range t.blockers(c) {
			if j, ok := index[need]; !ok {
				c.putAside("it needs %s, which is not done", need.id)
			} else if j != i {
				needs[i] = append(needs[i], j)
			}
		}
	}
	for cycles := taskcheck.Cycles(needs); len(cycles) > 0; cycles = taskcheck.Cycles(needs) {
		for _, i := range slices.Concat(cycles...) {
			cards[i].putAside("the dependencies form a cycle")
			needs[i] = nil
		}
	}
	return needs
}

// blockers returns the unfinished cards that a card and its parents need, and its own subtasks.
func (t tracker) blockers(c *card) []*card {
	found := t.workIn(c, map[*card]bool{})
	family := t.lineage(c)
	for _, member := range family {
		if member.state == setAside && member != c {
			c.putAside("%s is set aside, and it is part of that", member.id)
		}
		for _, key := range member.needs {
			if len(t.byKey[key]) == 0 {
				c.putAside("it needs %.80s, which does not exist", key)
			}
			for _, need := range t.byKey[key] {
				// A subtask that names its parent, or a parent its subtask, says only that they belong together.
				if need.state != finished && !slices.Contains(family, need) && (member == c || !slices.Contains(t.lineage(need), member)) {
					found = append(found, t.workIn(need, map[*card]bool{})...)
				}
			}
		}
	}
	return found
}

// workIn returns the unfinished subtasks of a card, at any depth, and the card itself unless they are all its work.
func (t tracker) workIn(c *card, seen map[*card]bool) (work []*card) {
	seen[c] = true
	for _, child := range t.children[c.key] {
		if child.state != finished && !seen[child] {
			work = append(work, t.workIn(child, seen)...)
		}
	}
	if work == nil || c.ownWork {
		return append(work, c)
	}
	return work
}

// lineage returns a card and its unfinished parents, the nearest first.
func (t tracker) lineage(c *card) []*card {
	family := []*card{c}
	for len(t.byKey[c.parent]) > 0 {
		c = t.byKey[c.parent][0]
		if c.state == finished || slices.Contains(family, c) {
			break
		}
		family = append(family, c)
	}
	return family
}

func (t tracker) background(c *card) string {
	if parents := t.byKey[c.parent]; len(parents) > 0 && parents[0] != c {
		whole := fmt.Sprintf("This task is a part of %s, and other tasks do the rest: %s\n\n%s", parents[0].id, parents[0].title, parents[0].spec)
		return strings.TrimSpace(c.remarks + "\n\n" + whole)
	}
	return c.remarks
}
