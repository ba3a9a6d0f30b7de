package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
)

// lessonRequest is the user's approval of a lesson of the retrospective.
type lessonRequest struct {
	id string
	// wording, if set, takes the place of the lesson's own.
	wording string
	write   bool
}

// offerLesson prints a lesson as a line for the project's rules, and adds it to them only if the user has said so.
func (a *app) offerLesson(b *board.Board, want lessonRequest) error {
	lessons, err := loop.Lessons(a.store(), b)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(lessons, func(l loop.Lesson) bool { return strings.EqualFold(l.ID, want.id) })
	if i < 0 {
		return fmt.Errorf("%s has no lesson %q; tenon board %[1]s --retro lists them", b.ID, want.id)
	}
	dir := b.Started.Dir
	name := loop.RulesFile(dir)
	path := filepath.Join(dir, name)
	line := "- " + cmp.Or(loop.LessonText(want.wording), lessons[i].Text)
	added := false
	if want.write {
		if added, err = loop.AddRule(dir, name, line); err != nil {
			return fmt.Errorf("the line could not be added to %s, so add it by hand: %w", path, err)
		}
	}
	if a.json {
		return a.printJSON(map[string]any{"lesson": lessons[i], "line": line, "file": path, "added": added})
	}
	fmt.Fprintln(a.verbatim(), line)
	switch {
	case added:
		a.tell("That is now in %s. Lanes read it once you have committed it.", path)
	case want.write:
		a.tell("%s has that line already.", path)
	default:
		a.tell("Nothing was written. Give --write to add that line to %s, and --as TEXT to word it yourself.", path)
	}
	return nil
}
