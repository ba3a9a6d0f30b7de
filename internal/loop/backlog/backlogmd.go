package backlog

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/files/textfile"
)

const backlogMD = "Backlog.md"

var (
	cardFrontMatter = pattern(`(?s)^[\n\t ]*---[\t ]*\n(.*?\n)---[\t ]*(?:\n|$)`)
	topKey          = pattern(`^([\w-]+)\s*:`)
	cardNumber      = pattern(`^(?:[a-z]+-)?(\d+(?:\.\d+)*)$`)
)

// cardFields is the front matter of a card, or a project's config.yml.
type cardFields struct {
	mapping
	file yamlFile
}

// readCardFields reads only the keys that are wanted. Backlog.md writes others, such as "assignee: @name", that are not YAML.
func readCardFields(src source, text, wanted string) cardFields {
	lines := strings.Split(text, "\n")
	keep := false
	for i, l := range lines {
		if m := topKey().FindStringSubmatch(l); m != nil {
			keep = among(squash(m[1]), wanted)
		}
		if !keep {
			lines[i] = ""
		}
	}
	fields := cardFields{file: yamlFile{src}}
	if roots, _ := fields.file.decode(strings.Join(lines, "\n")); len(roots) > 0 {
		fields.mapping = fields.file.mapping(roots[0], "the front matter")
	}
	return fields
}

func (f cardFields) text(key string) string { return f.file.text(f.get(key), "the "+key) }

func (f cardFields) texts(key string) (texts []string) {
	for _, n := range list(f.get(key)) {
		if n.Kind == yaml.ScalarNode && !isNone(n.Value) && n.Value != "" {
			texts = append(texts, n.Value)
		}
	}
	return texts
}

// isCard reports whether a text starts with the front matter of a card.
func isCard(text string) bool {
	m := cardFrontMatter().FindStringSubmatch(text)
	if m == nil {
		return false
	}
	front := "\n" + m[1]
	return strings.Contains(front, "\nid:") && strings.Contains(front, "\ntitle:") && strings.Contains(front, "\nstatus:")
}

// linkCards spells each reference as the key of its card. Backlog.md takes "task-007", "TASK-7" and "7" for the same,
// but a project may have both a task-1 and a task-001, so the exact spelling goes first.
func linkCards(cards []*card) []*card {
	meant := map[string]string{}
	for _, c := range cards {
		meant[numberOf(c.key)] = c.key
	}
	for _, c := range cards {
		meant[c.key] = c.key
	}
	for _, c := range cards {
		c.parent = cmp.Or(meant[c.parent], meant[numberOf(c.parent)])
		for i, need := range c.needs {
			c.needs[i] = cmp.Or(meant[need], meant[numberOf(need)], need)
		}
	}
	return cards
}

// numberOf returns an id without its prefix and its leading zeros. Drafts have numbers of their own.
func numberOf(id string) string {
	m := cardNumber().FindStringSubmatch(id)
	if m == nil || strings.HasPrefix(id, "draft-") {
		return id
	}
	numbers := strings.Split(m[1], ".")
	for i, n := range numbers {
		numbers[i] = cmp.Or(strings.TrimLeft(n, "0"), "0")
	}
	return strings.Join(numbers, ".")
}

// readCard reads a card of a project with the given columns, of which the last is for finished cards.
func readCard(src source, text string, columns []string) *card {
	m := cardFrontMatter().FindStringSubmatchIndex(text)
	if m == nil {
		src.fail(1, `it has no front matter; start it with "---", an id, a title and a status`)
		return nil
	}
	front := strings.Repeat("\n", strings.Count(text[:m[2]], "\n")) + text[m[2]:m[3]]
	f := readCardFields(src, front, "id title status priority dependencies parenttaskid references documentation")
	c := &card{id: f.text("id"), title: f.text("title"), rank: rankOf(f.text("priority")), parent: strings.ToLower(f.text("parenttaskid"))}
	c.key = strings.ToLower(c.id)
	if c.id == "" && len(src.list) == 0 {
		src.fail(1, `the card has no id; add a line like "id: task-7"`)
	}
	status := f.text("status")
	column := slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, status) })
	if !c.setStatus(status) && column >= 0 {
		c.state = open
		if column == len(columns)-1 {
			c.state = finished
		}
	}
	for _, id := range f.texts("dependencies") {
		c.needs = append(c.needs, strings.ToLower(id))
	}
	if c.state != finished {
		body := parseMarkdown(text[m[1]:])
		c.spec = body.text(0, len(body.lines))
		c.remarks = sections("See also", strings.Join(slices.Concat(f.texts("references"), f.texts("documentation")), "\n"))
	}
	return c
}

// readCards reads the cards in a folder. If that is a project's tasks, those in completed count as finished.
// Like Backlog.md, it goes on without a card that cannot be read.
func (r Reader) readCards(b *Backlog, folder string) (cards []*card) {
	project := filepath.Dir(folder)
	columns := columnsOf(project)
	files := find(folder, "*.md")
	current := len(files)
	if filepath.Base(folder) == "tasks" {
		files = append(files, find(project, "completed/*.md")...)
	}
	for i, file := range files {
		if strings.EqualFold(filepath.Base(file), "readme.md") {
			continue
		}
		c, err := r.readCardFile(file, columns)
		switch {
		case err != nil && i < current:
			b.note("left out %v", err)
		case err == nil && i >= current:
			c.state = finished
			fallthrough
		case err == nil:
			cards = append(cards, c)
		}
	}
	slices.SortStableFunc(cards, func(x, y *card) int { return compareVersions(numberOf(x.key), numberOf(y.key)) })
	return cards
}

func (r Reader) readCardFile(file string, columns []string) (*card, error) {
	if !r.mayRead(file) {
		return nil, errors.New(file + ": it is a link, or hidden")
	}
	text, err := textfile.Read(file, maxBacklogBytes)
	if err != nil {
		return nil, err
	}
	src := source{file, &faults{}}
	c := readCard(src, text, columns)
	return c, src.err()
}

// columnsOf returns the statuses of a project's settings, if it has any.
func columnsOf(project string) []string {
	for _, file := range slices.Concat(find(project, "config.y*ml"), find(filepath.Dir(project), "backlog.config.yml")) {
		if text, err := textfile.Read(file, maxYAMLBytes); err == nil {
			return readCardFields(source{file, &faults{}}, text, "statuses").texts("statuses")
		}
	}
	return nil
}

// readOneCard reads a card alone. The others in its folder only say whether what it needs is done.
func (r Reader) readOneCard(src source, path, text string) *Backlog {
	b := &Backlog{Format: backlogMD}
	var others []*card
	var columns []string
	if path != "" {
		others = r.readCards(&Backlog{}, filepath.Dir(path))
		columns = columnsOf(filepath.Dir(filepath.Dir(path)))
	}
	c := readCard(src, text, columns)
	if len(src.list) > 0 {
		return b
	}
	if filepath.Base(filepath.Dir(path)) == "completed" {
		c.state = finished
	}
	others = slices.DeleteFunc(others, func(other *card) bool { return other.key == c.key })
	for _, other := range others {
		other.foreign = true
	}
	b.addCards(linkCards(append([]*card{c}, others...)))
	return b
}
