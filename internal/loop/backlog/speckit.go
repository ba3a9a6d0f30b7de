package backlog

import (
	"slices"
	"strings"
)

var (
	storyName = pattern(`(?i)\b(?:US|(?:user\s+)?story\s+)(\d+)`)
	// storyRule matches "- **User Story 2 (P2)**: Can start after Foundational", and gives the story and what is said of it.
	storyRule       = pattern(`(?i)^\s*[-*+]\s+\*\*(?:US|User Story\s+)(\d+)[^*]*\*\*[^:]*:?(.*)$`)
	afterFoundation = pattern(`(?i)^\s*(?:can start after|depends (?:only )?on) (?:the )?(?:foundation|phase 2)`)
	namesOtherWork  = pattern(`(?i)\ball\b|stories \d|phases? (?:[3-9]|\d\d)|\bT\d`)
)

func hasSpecKitID(s *step) bool { return strings.HasPrefix(s.id, "T") }

// looksLikeSpecKit reports whether the file has steps like "- [ ] T001 [P] Title".
func looksLikeSpecKit(d *document) bool {
	return slices.ContainsFunc(d.steps, func(s *step) bool {
		return s.heads == nil && hasSpecKitID(s) && len(s.id) > 3 && !strings.Contains(d.lines[s.line], s.id+":") && !strings.Contains(s.id, "-")
	})
}

// readSpecKit makes a part of each phase, which spec-kit means to be testable as a whole. A checkbox with no id is no
// task: outside the phases it is about the file itself, and in one it is taken for optional.
func readSpecKit(d *document) checklist {
	var steps []*step
	hasIDs := slices.ContainsFunc(d.steps, hasSpecKitID)
	for _, s := range d.steps {
		if hasIDs && s.id == "" {
			if phase := d.phaseOf(s); s.parent != nil || phase == nil || !numberedHeading().MatchString(phase.title) {
				continue
			}
			s.optional = true
		}
		steps = append(steps, s)
	}
	parts := d.partsBySection(steps)
	for _, p := range parts {
		if hasSpecKitID(p.steps[0]) {
			p.key = p.steps[0].id
		}
	}
	freeStories(d, parts)
	return checklist{document: d, parts: parts, stateOf: d.boxState}
}

// boxState reads a box that is either empty or ticked. Another mark, such as [-], sets the step aside.
func (d *document) boxState(s *step) state {
	switch {
	case s.ticked() || d.headingIsTicked(s):
		return finished
	case s.mark != "" || s.optional:
		return setAside
	}
	return open
}

// freeStories lets a user story start beside the others where the file's section on dependencies says that it can.
// It still waits for any story that is named there, and for each earlier phase that is no story.
func freeStories(d *document, parts []*part) {
	rules := map[string]string{}
	for _, l := range d.lines {
		if m := storyRule().FindStringSubmatch(l); m != nil {
			rules[m[1]] += m[2]
		}
	}
	for i, p := range parts {
		rule := rules[storyOf(p)]
		if !afterFoundation().MatchString(rule) || namesOtherWork().MatchString(rule) {
			continue
		}
		named := words(storyName().ReplaceAllString(rule, " $1 "))
		p.only = slices.DeleteFunc(append([]*part{}, parts[:i]...), func(earlier *part) bool {
			return storyOf(earlier) != "" && !slices.Contains(named, storyOf(earlier))
		})
	}
}

func storyOf(p *part) string {
	if m := storyName().FindStringSubmatch(p.title); m != nil {
		return m[1]
	}
	return ""
}
