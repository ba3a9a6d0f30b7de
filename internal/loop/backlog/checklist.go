package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

const checklistRule = "Do the steps below that are not ticked, in their order. Those with [x] are done, and one with * after its box is optional."

var (
	// numberedHeading matches "Phase 3: Title", "2. Title" and "Task 2 - Title", and gives the number and the title.
	numberedHeading = pattern(`^[^\pL\d]*(?:(?i:phase|fase|étape|etapa|stage|step|task|part|batch|wave|sprint|milestone|阶段|階段|フェーズ|第)\s*)?` +
		`(\d+(?:\.\d+)*[a-zA-Z]?)(?:阶段|階段)?(?:[\t\pZ.:：、)*_–—-]+|$)(.*)$`)
	titleNoise = pattern(`\*\*|\(Priority:[^()]*\)|🎯(?:\s*MVP)?|⚠\x{FE0F}?.*|✅|\[P\]|\(P\)`)
	// checkTitle matches the title of steps that only test or verify what others build.
	checkTitle = pattern(`(?i)^(?:(?:write|add|create|update|run|final|manual|automated|unit|integration|e2e|end-to-end|contract|regression|property|` +
		`property-based|comprehensive|failing|bug|condition|exploration|preservation|acceptance|success|and|&)[\t\pZ,]+)*` +
		`(?:tests?|testing|verify|verification|checkpoint|criteria|qa|tdd|pruebas|testes|verificación)(?:$|[\t\pZ:,(/])|` +
		`(?i)^(?:final\s+)?validation(?:$|\s+(?:and|&|checklist)\s*)|^(?i:definition of done)|^(?i:validate and )|^(?:测试|验证)|(?:测试|測試|验证|驗證|验收|テスト|検証)$`)
	// testsTitle matches "Contract tests (TDD)" and "Escribir tests E2E", and not "Add a parser and tests".
	testsTitle      = pattern(`(?i)^(?:[\pL\d-]+\s+){0,3}(?:tests|testing|pruebas|testes)\s*(?:$|[(:–—-])|^\pL+\s+(?:unit\s+|integration\s+)?tests\s`)
	conjunction     = pattern(`(?i)\s(?:and|with|y|e)\s`)
	testsFirstTitle = pattern(`(?i)\b(?:first|tdd|failing|red|must fail|before|exploration|preservation|reproduc\w+)\b|先行`)
	needsPhrase     = pattern(`(?i)(?:depends\s+on|blocked\s+by|(?:depends|dependency|dependencies|needs|requires)[*_]*[:：]|依赖|依存)[\t\pZ:：*_]*` +
		`((?:(?:tasks?\s*)?T?\d+(?:\.\d+)*[a-z]?(?:[\t\pZ,、/&+–-]|and|through|to)*)+)`)
	stepReference = pattern(`(?i)T?\d+(?:\.\d+)*[a-z]?`)
)

// state is how a step or a card stands.
type state int

// A lane stands as the highest of its steps.
const (
	finished state = iota
	setAside
	open
)

// part is steps that belong together, such as a phase or a task with its subtasks.
type part struct {
	// key tells it from the file's other parts, as in "T012" or "3".
	key, title string
	from, to   int
	steps      []*step
	// only, if it is not nil, has the earlier parts that this one waits for. Otherwise it waits for them all.
	only []*part
}

// lane is the parts that make one task. The first of them names it.
type lane struct {
	parts []*part
	state state
}

// checklist is a tasks.md that is cut into parts.
type checklist struct {
	*document
	parts []*part
	// stateOf gives the meaning of a step's box in this format.
	stateOf func(*step) state
}

// partsBySection puts the steps of each phase or numbered section into a part.
func (d *document) partsBySection(steps []*step) (parts []*part) {
	bySection := map[*section]*part{}
	for _, s := range steps {
		phase := d.phaseOf(s)
		p := bySection[phase]
		if p == nil {
			p = d.partFor(phase, s)
			bySection[phase] = p
			parts = append(parts, p)
		}
		p.steps = append(p.steps, s)
		if p.from == p.steps[0].line {
			p.to = max(p.to, s.end)
		}
	}
	return parts
}

// phaseOf returns the outermost heading above a step that has a number. Failing that, it is the outermost that
// does not hold all the steps, as "Tasks" does. It is nil for a step under no heading.
func (d *document) phaseOf(s *step) *section {
	var numbered, dividing *section
	first, last := d.steps[0].line, d.steps[len(d.steps)-1].line
	for h := cmp.Or(s.heads, s.section); h != nil; h = h.parent {
		if h.level > 1 && numberedHeading().MatchString(h.title) {
			numbered = h
		}
		if h.level > 1 && (h.line > first || h.end <= last) {
			dividing = h
		}
	}
	return cmp.Or(numbered, dividing, s.section)
}

func (d *document) partFor(phase *section, first *step) *part {
	if phase == nil {
		return &part{key: first.id, title: first.title, from: first.line, to: first.end}
	}
	p := &part{title: phase.title, from: phase.line, to: phase.end}
	if m := numberedHeading().FindStringSubmatch(phase.title); m != nil {
		p.key = m[1]
		p.title = cmp.Or(m[2], phase.title)
	}
	if phase.level == 1 {
		p.from = first.line
		p.to = first.end
	}
	return p
}

// lanes joins each part that only tests or verifies to the part that it is about, as neither can be proved alone.
func (c checklist) lanes() (lanes []*lane) {
	var early []*part
	for _, p := range c.parts {
		switch {
		case !p.onlyChecks():
			lanes = append(lanes, &lane{parts: append([]*part{p}, early...)})
			early = nil
		case len(lanes) == 0 || early != nil || testsFirstTitle().MatchString(p.title):
			early = append(early, p)
		default:
			last := lanes[len(lanes)-1]
			last.parts = append(last.parts, p)
		}
	}
	if early != nil {
		lanes = append(lanes, &lane{parts: early})
	}
	return c.joinCycles(lanes)
}

func (p *part) onlyChecks() bool {
	title := cleanTitle(p.title)
	return checkTitle().MatchString(title) || testsTitle().MatchString(title) && !conjunction().MatchString(title)
}

// joinCycles makes one lane of those whose steps need each other.
func (c checklist) joinCycles(lanes []*lane) []*lane {
	for {
		cycles := taskcheck.Cycles(c.statedNeeds(lanes))
		if len(cycles) == 0 {
			return lanes
		}
		for _, cycle := range cycles {
			members := slices.Sorted(slices.Values(cycle[1:]))
			for _, i := range members[1:] {
				lanes[members[0]].parts = append(lanes[members[0]].parts, lanes[i].parts...)
				lanes[i] = nil
			}
		}
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return l == nil })
	}
}

func (l *lane) steps() (steps []*step) {
	for _, p := range l.parts {
		steps = append(steps, p.steps...)
	}
	return steps
}

// statedNeeds gives for each lane the others that its steps name, as in "depends on T012".
func (c checklist) statedNeeds(lanes []*lane) [][]int {
	laneOf := map[string]int{}
	for i, l := range slices.Backward(lanes) {
		for _, s := range l.steps() {
			laneOf[strings.ToLower(s.id)] = i
		}
	}
	needs := make([][]int, len(lanes))
	for i, l := range lanes {
		for _, s := range l.steps() {
			for _, id := range c.needsOf(s) {
				if j, known := laneOf[id]; known && j != i && !slices.Contains(needs[i], j) {
					needs[i] = append(needs[i], j)
				}
			}
		}
	}
	return needs
}

func (d *document) needsOf(s *step) (ids []string) {
	for _, m := range needsPhrase().FindAllStringSubmatch(d.text(s.line, s.end), -1) {
		ids = append(ids, stepReference().FindAllString(strings.ToLower(m[1]), -1)...)
	}
	return ids
}

// order gives the lanes that each must wait for: those that it names, and the open ones before it.
func (c checklist) order(lanes []*lane) [][]int {
	needs := c.statedNeeds(lanes)
	for i := range needs {
		needs[i] = slices.DeleteFunc(needs[i], func(j int) bool { return lanes[i].state == finished || lanes[j].state != open })
	}
	for i, l := range lanes {
		implied, waiting := reachable(needs, i), reachable(reversed(needs), i)
		for j := i - 1; j >= 0 && l.state != finished; j-- {
			if implied[j] || waiting[j] || lanes[j].state != open || !l.follows(lanes[j]) {
				continue
			}
			needs[i] = append(needs[i], j)
			implied = reachable(needs, i)
		}
		slices.Sort(needs[i])
	}
	return needs
}

func (l *lane) follows(earlier *lane) bool {
	return slices.ContainsFunc(l.parts, func(p *part) bool {
		return p.only == nil || slices.ContainsFunc(p.only, func(q *part) bool { return slices.Contains(earlier.parts, q) })
	})
}

func reversed(edges [][]int) [][]int {
	back := make([][]int, len(edges))
	for from, targets := range edges {
		for _, to := range targets {
			back[to] = append(back[to], from)
		}
	}
	return back
}

func reachable(edges [][]int, from int) []bool {
	seen := make([]bool, len(edges))
	for queue := slices.Clone(edges[from]); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n] = true
			queue = append(queue, edges[n]...)
		}
	}
	return seen
}

func (c checklist) stateOfAll(steps []*step) (all state) {
	for _, s := range steps {
		all = max(all, c.stateOf(s))
	}
	return all
}

// tasks makes a task of each lane. Its id starts with the feature's name, so that it stays the same when other features are read too.
func (c checklist) tasks(feature string) []event.Task {
	lanes := c.lanes()
	tasks := make([]event.Task, len(lanes))
	ids := names{}
	for i, l := range lanes {
		l.state = c.stateOfAll(l.steps())
		lead := l.parts[0]
		tasks[i] = event.Task{
			ID:    ids.take(feature+"-"+cmp.Or(lead.key, slug(cleanTitle(lead.title))), lead.title),
			Title: cmp.Or(c.titleOf(l), feature), Done: l.state == finished, Cuttable: l.state == setAside,
		}
		if l.state != finished {
			tasks[i].Spec = c.specOf(l)
		}
	}
	for i, needs := range c.order(lanes) {
		for _, j := range needs {
			tasks[i].Needs = append(tasks[i].Needs, tasks[j].ID)
		}
	}
	return tasks
}

// titleOf is that of the lane's first part that has work left, as a commit is named after it.
func (c checklist) titleOf(l *lane) string {
	at := slices.IndexFunc(l.parts, func(p *part) bool { return c.stateOfAll(p.steps) == open })
	return cleanTitle(l.parts[max(at, 0)].title)
}

func (c checklist) specOf(l *lane) string {
	texts := []string{checklistRule}
	for _, p := range slices.SortedFunc(slices.Values(l.parts), func(a, b *part) int { return a.from - b.from }) {
		texts = append(texts, c.text(p.from, p.to))
	}
	return strings.Join(texts, "\n\n")
}

func cleanTitle(title string) string {
	return strings.TrimFunc(titleNoise().ReplaceAllString(title, ""), func(r rune) bool { return isBlank(r) || r < ' ' })
}

// headingIsTicked reports whether a step is a heading with no box of its own, whose checkboxes are all ticked.
func (d *document) headingIsTicked(s *step) bool {
	below := d.stepsIn(s)
	return s.heads != nil && len(below) > 0 && !slices.ContainsFunc(below, func(b *step) bool { return b.heads == nil && !b.ticked() })
}

// stepsIn returns the steps that are nested in one, or that follow it with its number, as 2.1 follows 2.
func (d *document) stepsIn(s *step) []*step {
	at, _ := slices.BinarySearchFunc(d.steps, s.line+1, func(b *step, line int) int { return b.line - line })
	end := at
	for end < len(d.steps) && d.steps[end].isIn(s) {
		end++
	}
	return d.steps[at:end]
}

func (s *step) isIn(outer *step) bool {
	for ; s != nil; s = s.parent {
		if s.parent == outer || outer.id != "" && strings.HasPrefix(s.id, outer.id+".") {
			return true
		}
	}
	return false
}
