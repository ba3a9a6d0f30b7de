package engine

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

// news is what tenon finds out about the project in the background, while the author is at work.
type news struct {
	// project is the description of the project, or empty until there is one. untoldProject is set if it came too late for the opening.
	project       string
	untoldProject bool
	// baseline has a sentence for each check that worked on the old code. The author has been told the first toldBaseline of them.
	baseline     []string
	toldBaseline int
}

// KnowsProject reports whether the project has been described.
func (s *State) KnowsProject() bool { return s.news.project != "" }

// KnowsBaseline reports whether the run has that sentence on its baseline already.
func (s *State) KnowsBaseline(sentence string) bool {
	return slices.Contains(s.news.baseline, sentence)
}

func (s *State) applyNews(body event.Body) {
	n := &s.news
	switch b := body.(type) {
	case *event.ProjectDescribed:
		s.describeProject(b.Text)
	case *event.BaselineRun:
		n.baseline = append(n.baseline, b.Text)
	case *event.NoteAdded:
		if b.Kind == event.NoteNews {
			n.untoldProject = false
			n.toldBaseline = len(n.baseline)
		}
	}
}

func (s *State) describeProject(text string) {
	s.news.project = text
	s.news.untoldProject = s.shared().Model != ""
	s.shared().Seed(s.seq, window.ProjectRegion, text)
}

// tellNews passes on what the author has not heard, or is nil. A proof says all that the baseline would.
func (s *State) tellNews() Effect {
	n := &s.news
	var sections []string
	if n.untoldProject {
		sections = append(sections, window.Section(window.ProjectRegion, n.project))
	}
	if untold := n.baseline[n.toldBaseline:]; len(untold) > 0 && s.evidence.proof == nil && s.visit.followsResults {
		sections = append(sections, window.Section("baseline", strings.Join(untold, "\n")))
	}
	if len(sections) == 0 || s.visit.stage.Fresh {
		return nil
	}
	return note(event.NoteNews, strings.Join(sections, "\n"))
}
