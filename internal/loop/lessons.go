package loop

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/closing"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// Lesson is something that a loop learned the hard way, and that later authors could be told.
type Lesson struct {
	// ID comes from the text, so that it never names other words than those which the user has read.
	ID   string `json:"id"`
	Text string `json:"text"`
	Lane string `json:"lane"`
	// From is "author", "reviewer" or "you".
	From string `json:"from"`
}

// Lessons are what the authors said cost them time, what reviewers sent work back for, and what the user had to tell a lane.
func Lessons(s *store.Store, b *board.Board) (lessons []Lesson, err error) {
	add := func(lane, from, text string) {
		text = LessonText(text)
		sum := sha256.Sum256([]byte(text))
		lesson := Lesson{ID: fmt.Sprintf("L-%x", sum[:3]), Text: text, Lane: lane, From: from}
		if text != "" && !slices.ContainsFunc(lessons, func(other Lesson) bool { return other.ID == lesson.ID }) {
			lessons = append(lessons, lesson)
		}
	}
	for _, lane := range b.Lanes() {
		for _, id := range lane.Runs {
			err = errors.Join(err, s.Each(id, 0, func(r store.Record) error {
				from, texts := lessonsIn(r.Event.Body)
				for _, text := range texts {
					add(lane.ID, from, text)
				}
				return nil
			}))
		}
	}
	for _, item := range Report(s, b).Inbox {
		if board.Instructs(item) {
			add(item.Lane, "you", item.Answer)
		}
	}
	return lessons, err
}

func lessonsIn(body event.Body) (from string, texts []string) {
	switch b := body.(type) {
	case *event.ProofStarted:
		return "author", []string{closing.Read(b.Claim).Lesson}
	case *event.StageEnded:
		return "author", []string{closing.Read(b.Text).Lesson}
	case *event.ReviewFinished:
		for _, f := range b.Review.Findings {
			if f.Severity == "P0" || f.Severity == "P1" {
				texts = append(texts, f.Note)
			}
		}
	}
	return "reviewer", texts
}

// LessonText makes text one line with nothing in it that the user could not see.
func LessonText(text string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}

// RulesFile names the file of a project's folder that its authors read. That is AGENTS.md, unless a new one would hide another.
func RulesFile(dir string) string {
	names := []string{"AGENTS.md", "CLAUDE.md", "GUIDELINES.md", ".github/copilot-instructions.md"}
	found := slices.IndexFunc(names, func(name string) bool {
		_, err := fs.Lstat(os.DirFS(dir), name)
		return err == nil
	})
	return names[max(found, 0)]
}

// AddRule appends a line to a file of the folder, unless it is there. It follows no link out of the folder.
func AddRule(dir, name, line string) (added bool, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false, err
	}
	defer root.Close()
	data, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	text := string(data)
	if strings.Contains(text, "\x00") {
		return false, errors.New("it is not UTF-8 text")
	}
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if slices.Contains(lines, line) {
		return false, nil
	}
	addition := gapBeforeItem(text) + line + "\n"
	if strings.Contains(text, "\r\n") {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return false, err
	}
	_, err = file.WriteString(addition)
	return true, cmp.Or(err, file.Close())
}

// gapBeforeItem returns the line ends that a list item needs after the text: a blank line, unless it goes on with a list.
func gapBeforeItem(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	body := strings.TrimRight(text, "\n")
	wanted := 2
	if lastLine := body[strings.LastIndexByte(body, '\n')+1:]; strings.HasPrefix(lastLine, "- ") {
		wanted = 1
	}
	if body == "" {
		return ""
	}
	return strings.Repeat("\n", max(wanted-(len(text)-len(body)), 0))
}
