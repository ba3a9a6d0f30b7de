package backlog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/engine/taskcheck"
)

const (
	maxItems        = 2000
	maxWeightOfItem = 1_000_000
)

// SRD is one software requirements document.
type SRD struct {
	ID, Title, Problem string
	// Release is spelled as in Specs.Releases, and is empty for an SRD that is in none.
	Release string
	// File and Line say where its id is. The lines of its parts are in the same file.
	File            string
	Line            int
	Goals, NonGoals []Statement
	DependsOn       []Dependency
	// Items are in document order, across groups.
	Items    []Item
	Criteria []Criterion
	// Status is its own, or else that of its entry in the index, or else that of its release.
	Status string
}

// isFinished reports whether a status says that nothing is left to build.
func isFinished(status string) bool {
	return among(squash(status), "implemented done complete completed codecomplete released shipped relocated superseded withdrawn cancelled retired")
}

// finished reports whether an item is built already. Its own status, or its group's, goes before the SRD's.
func (d *SRD) finished(item Item) bool { return isFinished(cmp.Or(item.Status, d.Status)) }

func (d *SRD) allFinished() bool {
	return !slices.ContainsFunc(d.Items, func(item Item) bool { return !d.finished(item) })
}

// statusIn returns a mapping's status, if that is a single value. Documents also use these keys for reports in prose.
func statusIn(m mapping) string {
	if n := m.get("status implementationstatus"); !isNull(n) {
		return n.Value
	}
	return ""
}

// Statement is a goal or a non-goal. Its id may be empty.
type Statement struct{ ID, Text string }

// Dependency names an SRD that must be built first.
type Dependency struct {
	SRD     string
	Symbols []string
	Line    int
}

// Item is one requirement.
type Item struct {
	ID, Text string
	// Node is its name among all SRDs, as event.Task.Requirements has it: the SRD's id, a hyphen and its own.
	Node              string
	Group, GroupTitle string
	Weight, Line      int
	Status            string
}

// Criterion is an acceptance criterion. Its id may be empty.
type Criterion struct {
	ID, Text string
	// Traces are the ids of items in the same SRD.
	Traces []string
	// Claims are the tests that it names itself.
	Claims []Claim
	Line   int
}

// CriteriaFor returns the criteria that trace to an item.
func (d *SRD) CriteriaFor(itemID string) []Criterion {
	var found []Criterion
	for _, c := range d.Criteria {
		if slices.Contains(c.Traces, itemID) {
			found = append(found, c)
		}
	}
	return found
}

func (f yamlFile) srd(root *yaml.Node) (SRD, bool) {
	m := f.mapping(root, "an SRD")
	if !isMapping(root) {
		return SRD{}, false
	}
	f.checkSpelling(m, "id title problem goals non_goals depends_on requirements acceptance_criteria release")
	for _, p := range m {
		if recordID().MatchString(p.key) || among(p.key, "items traces weight") {
			f.fail(p.line, "%q does not belong at the top of an SRD; correct its indent", p.key)
		}
	}
	d := SRD{
		File: f.name, Line: root.Line,
		ID:       f.text(m.get("id"), "the id"),
		Title:    f.text(m.get("title"), "the title"),
		Problem:  f.text(m.get("problem"), "the problem"),
		Release:  f.text(m.get("release"), "the release"),
		Goals:    f.statements(m.get("goals"), "goal"),
		NonGoals: f.statements(m.get("nongoals"), "non-goal"),
		Status:   statusIn(m),
	}
	if id := m.get("id"); id != nil {
		d.Line = id.Line
	}
	if d.ID == "" {
		f.fail(d.Line, `the SRD has no id; add a line like "id: srd001-text"`)
	} else if fault := taskcheck.NameFault(d.ID); fault != "" {
		f.fail(d.Line, "the id %.120q %s; it is part of a branch's name, so write one like srd001-text", d.ID, fault)
	}
	d.DependsOn = f.dependencies(m.get("dependson dependencies"))
	before := len(f.list)
	d.Items = f.requirements(d.ID, m.get("requirements"))
	if len(d.Items) == 0 && len(f.list) == before && !isFinished(d.Status) {
		f.fail(d.Line, `the SRD has no items; under "requirements:" add a group with "items:" like "- R1.1: text"`)
	}
	if len(d.Items) > maxItems {
		f.fail(d.Line, "the SRD has %d items, and the limit is %d; split it up", len(d.Items), maxItems)
		return d, false
	}
	d.Criteria = f.criteria(&d, m.get("acceptancecriteria"))
	return d, d.ID != ""
}

func (f yamlFile) statements(n *yaml.Node, what string) []Statement {
	var found []Statement
	for _, r := range f.records(n, what, "") {
		if r.text == "" {
			f.fail(r.line, `this %s has no text; write it like "- G1: text"`, what)
		}
		found = append(found, Statement{ID: r.id, Text: r.text})
	}
	return found
}

func (f yamlFile) dependencies(n *yaml.Node) []Dependency {
	var found []Dependency
	for _, entry := range list(n) {
		if !isMapping(entry) {
			for _, id := range f.names(entry, "depends_on") {
				found = append(found, Dependency{SRD: id, Line: entry.Line})
			}
			continue
		}
		m := f.mapping(entry, "a dependency")
		d := Dependency{SRD: f.text(m.get("srdid id srd"), "srd_id"), Line: entry.Line}
		for _, symbol := range list(m.get("symbolsused")) {
			d.Symbols = append(d.Symbols, f.text(symbol, "a symbol"))
		}
		if d.SRD == "" {
			f.fail(entry.Line, `this dependency names no SRD; write it like "- srd_id: srd001-text"`)
			continue
		}
		found = append(found, d)
	}
	return found
}

// names reads a list of ids, which may also be one line with commas.
func (f yamlFile) names(n *yaml.Node, what string) []string {
	var found []string
	for _, entry := range list(n) {
		if text := f.text(entry, "an entry of "+what); !isNone(text) {
			found = append(found, strings.FieldsFunc(text, isEntrySeparator)...)
		}
	}
	return found
}

func (f yamlFile) requirements(srdID string, n *yaml.Node) []Item {
	var items []Item
	for _, group := range f.records(n, "group", "title items") {
		title := f.text(group.rest.get("title"), "the title")
		entries := f.records(group.rest.get("items"), "item", "weight")
		if len(entries) == 0 {
			f.fail(group.line, `the group %.80q has no items; list them under "items:", like "- R1.1: text"`, group.id)
		}
		for _, r := range entries {
			if item, ok := f.item(r); ok {
				item.Node = srdID + "-" + item.ID
				item.Group = group.id
				item.GroupTitle = title
				item.Status = cmp.Or(statusIn(r.rest), statusIn(group.rest))
				items = append(items, item)
			}
		}
	}
	return items
}

func (f yamlFile) item(r record) (Item, bool) {
	item := Item{ID: r.id, Text: r.text, Line: r.line, Weight: 1}
	if r.id == "" {
		f.fail(r.line, `this item has no id; write it like "- R1.1: text", with a space after the colon`)
		return item, false
	}
	if fault := taskcheck.NameFault(r.id); fault != "" {
		f.fail(r.line, "the item's id %.120q %s; write one like R1.1", r.id, fault)
	}
	if r.text == "" {
		f.fail(r.line, "the item %.120s has no text; say what it requires", r.id)
	}
	if n := r.rest.get("weight"); !isNull(n) {
		weight, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(n.Value), ".0"))
		item.Weight = weight
		if err != nil || weight < 1 || weight > maxWeightOfItem {
			f.fail(n.Line, "the weight %.40q is not a whole number from 1 to %d; correct it, or leave it out for 1", n.Value, maxWeightOfItem)
		}
	}
	return item, true
}

func (f yamlFile) criteria(d *SRD, n *yaml.Node) []Criterion {
	// A trace names an item, by its id or its node, or a whole group.
	targets := map[string][]string{}
	for _, item := range d.Items {
		group := strings.ToLower(item.Group)
		targets[group] = append(targets[group], item.ID)
	}
	for _, item := range d.Items {
		targets[strings.ToLower(item.ID)] = []string{item.ID}
		targets[strings.ToLower(item.Node)] = []string{item.ID}
	}
	var found []Criterion
	lines := map[string]int{}
	for _, r := range f.records(n, "criterion", "traces") {
		if r.text == "" {
			f.fail(r.line, `this criterion has no text; give it under "criterion:"`)
		}
		if first := lines[r.id]; first > 0 && r.id != "" {
			f.fail(r.line, "the criterion %.120s is already on line %d; give each an id of its own", r.id, first)
		}
		lines[r.id] = r.line
		found = append(found, Criterion{ID: r.id, Text: r.text, Line: r.line, Traces: f.traces(r.rest.get("traces"), targets), Claims: claimsIn(r.rest)})
	}
	return found
}

func (f yamlFile) traces(n *yaml.Node, targets map[string][]string) []string {
	var ids []string
	seen := map[string]bool{}
	for _, entry := range list(n) {
		for _, name := range f.names(entry, "traces") {
			named, known := targets[strings.ToLower(name)]
			if !known {
				f.fail(entry.Line, "the trace %.120q names no item of this SRD; correct it, or add the item", name)
			}
			for _, id := range named {
				if !seen[id] {
					ids = append(ids, id)
					seen[id] = true
				}
			}
		}
	}
	return ids
}
