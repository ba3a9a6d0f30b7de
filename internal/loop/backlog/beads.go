package backlog

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// bead is a line of an issues.jsonl.
type bead struct {
	Record             string `json:"_type"`
	ID, Title, Status  loose
	Description, Notes loose
	Design             loose
	AcceptanceCriteria loose `json:"acceptance_criteria"`
	IssueType          loose `json:"issue_type"`
	Priority           loose
	UpdatedAt          loose     `json:"updated_at"`
	DeferUntil         time.Time `json:"defer_until"`
	Ephemeral, Pinned  bool
	IsTemplate         bool `json:"is_template"`
	Dependencies       []struct {
		On   loose `json:"depends_on_id"`
		Type loose
	}
	Comments []struct{ Text loose }
}

// looksLikeBeads reports whether the first line of a text is a whole record.
func looksLikeBeads(text string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var b bead
	return json.Unmarshal([]byte(first), &b) == nil && (b.Record != "" || b.ID != "" && b.Title != "")
}

// readBeads reads an export of beads. Where a merge has left an issue twice, the later version holds.
func readBeads(src source, text string, now time.Time) *Backlog {
	latest := map[loose]bead{}
	var ids []loose
	for i, l := range strings.Split(text, "\n") {
		if strings.TrimSpace(l) == "" {
			continue
		}
		var b bead
		err := json.Unmarshal([]byte(l), &b)
		earlier, repeated := latest[b.ID]
		switch {
		case err != nil:
			src.failJSON(i+1, l, err)
		case b.Record != "" && b.Record != "issue":
		case b.ID == "":
			src.fail(i+1, `this issue has no "id"; export the file again with "bd export"`)
		case !repeated:
			ids = append(ids, b.ID)
			latest[b.ID] = b
		default:
			if latest[b.ID], err = later(earlier, b); err != nil {
				src.fail(i+1, "the issue %.80s is there twice, and updated_at does not say which is newer; remove one", b.ID)
			}
		}
	}
	var cards []*card
	for _, id := range ids {
		c := latest[id].card(now)
		// What is in another project, or has been deleted, blocks nothing in beads.
		c.needs = slices.DeleteFunc(c.needs, func(key string) bool { return latest[loose(key)].ID == "" })
		cards = append(cards, c)
	}
	backlog := &Backlog{Format: "beads"}
	backlog.addCards(cards)
	return backlog
}

func later(first, second bead) (bead, error) {
	if first.UpdatedAt == second.UpdatedAt {
		return second, nil
	}
	firstTime, firstErr := time.Parse(time.RFC3339, string(first.UpdatedAt))
	secondTime, secondErr := time.Parse(time.RFC3339, string(second.UpdatedAt))
	if secondTime.Before(firstTime) {
		second = first
	}
	return second, errors.Join(firstErr, secondErr)
}

func (b bead) card(now time.Time) *card {
	c := &card{key: string(b.ID), id: string(b.ID), title: string(b.Title), rank: 2, ownWork: b.IssueType != "epic"}
	if priority, err := strconv.ParseFloat(strings.TrimLeft(string(b.Priority), "Pp"), 64); err == nil {
		c.rank = int(priority)
	}
	c.spec = strings.TrimSpace(string(b.Description) + "\n\n" + sections("Design", string(b.Design), "Acceptance criteria", string(b.AcceptanceCriteria)))
	var comments []string
	for _, comment := range b.Comments {
		comments = append(comments, string(comment.Text))
	}
	c.remarks = sections("Notes", string(b.Notes), "Comments", strings.Join(comments, "\n\n"))
	c.setStatus(string(b.Status))
	switch {
	case b.Ephemeral || b.Pinned || b.IsTemplate:
		c.putAside("it is pinned, ephemeral or a template")
	case among(string(b.IssueType), "merge-request gate molecule message agent role rig event convoy decision milestone"):
		c.putAside("the type %q asks for no change", b.IssueType)
	case b.DeferUntil.After(now):
		c.putAside("it is deferred to a later day")
	}
	for _, d := range b.Dependencies {
		switch d.Type {
		case "blocks", "waits-for", "":
			c.needs = append(c.needs, string(d.On))
		case "parent-child":
			c.parent = string(d.On)
		case "conditional-blocks":
			c.putAside("it is only for when another issue fails")
		}
	}
	return c
}
