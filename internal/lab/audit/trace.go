package audit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/loop/backlog"
)

// targets holds all that a test case may trace to, by folded name. Only a criterion's name has criteria, and one
// without its SRD's id may have several.
type targets map[string][]*Criterion

// fold makes "srd001-text AC1", "srd001-text-AC1" and "SRD001-text: ac1" the same.
func fold(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("-:/#", r)
	}), "-")
}

func (t targets) add(name string, criteria ...*Criterion) {
	t[fold(name)] = append(t[fold(name)], criteria...)
}

func (a *auditor) trace(specs *backlog.Specs, evidence *backlog.Evidence) {
	known := targets{}
	for i := range specs.SRDs {
		a.traceSRD(&specs.SRDs[i], known)
	}
	for _, u := range evidence.UseCases {
		known.add(u.ID)
		for _, step := range u.Steps {
			known.add(u.ID + " " + step)
			a.useCaseOf[fold(u.ID+" "+step)] = u.ID
		}
	}
	for _, entry := range specs.Catalog {
		a.traceCatalog(entry, known)
	}
	for _, s := range evidence.Suites {
		a.traceSuite(s, known)
	}
	for _, c := range a.Criteria {
		if len(c.Tests) == 0 {
			a.warn(c.at, "criterion-without-test", fmt.Sprintf("the criterion %s has no test, or only a planned one", c.name()), `name one under its "tests", or trace to it from a test case`)
		}
	}
	a.checkUseCases(evidence)
	a.checkIndex(specs)
}

func (c *Criterion) name() string {
	return cmp.Or(c.ID, fmt.Sprint("on line ", c.at.line)) + " of " + c.SRD
}

func (a *auditor) traceSRD(d *backlog.SRD, known targets) {
	a.SRDs++
	a.Items += len(d.Items)
	known.add(d.ID)
	traced := map[string]bool{}
	for _, written := range d.Criteria {
		c := &Criterion{SRD: d.ID, ID: written.ID, Items: append([]string{}, written.Traces...), Tests: []string{}, at: place{d.File, written.Line}}
		a.Criteria = append(a.Criteria, c)
		if c.ID != "" {
			known.add(c.ID, c)
			known.add(d.ID+" "+c.ID, c)
		}
		if len(c.Items) == 0 {
			a.fail(c.at, "criterion-without-item", fmt.Sprintf("the criterion %s traces to no item", c.name()), `list the items that it checks under its "traces"`)
		}
		for _, id := range c.Items {
			traced[id] = true
		}
		a.claim(d.File, written.Claims, []*Criterion{c})
	}
	for _, item := range d.Items {
		for _, name := range []string{item.ID, item.Node, d.ID + " " + item.Group} {
			known.add(name)
		}
		if !traced[item.ID] {
			a.fail(place{d.File, item.Line}, "item-without-criterion", fmt.Sprintf("no criterion traces to the item %s of %s", item.ID, d.ID), `add a criterion with it under "traces"`)
		}
	}
}

// traceCatalog lets a trace name the parts of another project's SRD. They are audited there.
func (a *auditor) traceCatalog(entry backlog.IndexEntry, known targets) {
	for _, file := range a.filesFor(entry) {
		d, err := backlog.LoadCatalogSRD(file, entry.ID)
		if err != nil {
			continue
		}
		known.add(d.ID)
		for _, item := range d.Items {
			known.add(item.Node)
			known.add(d.ID + " " + item.Group)
		}
		for _, c := range d.Criteria {
			known.add(d.ID + " " + c.ID)
			a.catalogCriteria[fold(d.ID+" "+c.ID)] = true
		}
		return
	}
	a.warn(place{entry.File, entry.Line}, "catalog-missing", fmt.Sprintf("the path %.200q does not lead to %s, so no trace to it holds", entry.Path, entry.ID), "correct it, or check out the catalog there")
}

// namesOtherCriterion reports whether a trace names a use case's step, or a criterion of a catalog.
func (a *auditor) namesOtherCriterion(trace backlog.Reference) bool {
	return a.useCaseOf[fold(trace.Name)] != "" || a.catalogCriteria[fold(trace.Name)]
}

func (a *auditor) traceSuite(s backlog.TestSuite, known targets) {
	a.resolve(s.File, s.Traces, known)
	for _, c := range s.Cases {
		at := place{s.File, c.Line}
		criteria := a.resolve(s.File, c.Traces, known)
		if len(criteria) == 0 && !slices.ContainsFunc(c.Traces, a.namesOtherCriterion) {
			a.warn(at, "case-without-criterion", fmt.Sprintf("the test case %.120q traces to no criterion", c.Name), `add one under its "traces", like "srd001-text AC1"`)
		}
		if len(c.Claims) == 0 && !c.Planned {
			a.warn(at, "case-without-test", fmt.Sprintf("the test case %.120q names no test", c.Name), `name one under its "tests", or give it "status: planned"`)
		}
		a.claim(s.File, c.Claims, criteria)
	}
}

// resolve returns the criteria among some traces.
func (a *auditor) resolve(file string, traces []backlog.Reference, known targets) (criteria []*Criterion) {
	for _, trace := range traces {
		switch found, ok := known[fold(trace.Name)]; {
		case !ok:
			a.fail(place{file, trace.Line}, "unknown-trace", fmt.Sprintf("the trace %.120q names no criterion, item, SRD, use case or step", trace.Name), `write it like "srd001-text AC1"`)
		case len(found) > 1:
			a.fail(place{file, trace.Line}, "unknown-trace", fmt.Sprintf("the trace %.120q could be %s or %s", trace.Name, found[0].name(), found[1].name()), "put the SRD's id before it")
		default:
			criteria = append(criteria, found...)
		}
	}
	return criteria
}

func (a *auditor) claim(file string, claims []backlog.Claim, criteria []*Criterion) {
	for _, claim := range claims {
		at := place{file, claim.Line}
		if claim.Test == "" {
			a.fail(at, "invalid", "this is not the name of a test", `write it as text, in quotes if it has ": "`)
			continue
		}
		test := a.byName[claim.Test]
		if test == nil {
			test = &Test{Name: claim.Test, Status: Planned}
			a.byName[test.Name] = test
			a.Tests = append(a.Tests, test)
		}
		if claim.Planned {
			continue
		}
		test.Status = Missing
		test.claimedAt = append(test.claimedAt, at)
		for _, c := range criteria {
			if !slices.Contains(c.Tests, test.Name) {
				c.Tests = append(c.Tests, test.Name)
			}
		}
	}
}

// checkUseCases requires that a use case and a suite name each other, or neither does.
func (a *auditor) checkUseCases(e *backlog.Evidence) {
	type link struct{ useCase, suite string }
	useCases, suites := map[string]place{}, map[string]place{}
	fromUseCase, fromSuite := map[link]bool{}, map[link]bool{}
	for _, u := range e.UseCases {
		a.declare(useCases, u.ID, place{u.File, u.Line})
		for _, suite := range u.Suites {
			fromUseCase[link{fold(u.ID), fold(suite.Name)}] = true
		}
	}
	for _, s := range e.Suites {
		a.declare(suites, s.ID, place{s.File, s.Line})
		traces := slices.Clone(s.Traces)
		for _, c := range s.Cases {
			traces = append(traces, c.Traces...)
		}
		for _, trace := range traces {
			named := cmp.Or(a.useCaseOf[fold(trace.Name)], trace.Name)
			l := link{fold(named), fold(s.ID)}
			if _, isUseCase := useCases[l.useCase]; isUseCase && !fromUseCase[l] {
				a.fail(place{s.File, trace.Line}, "one-way-link", fmt.Sprintf("the use case %s does not name the suite %s", named, s.ID), `add it to the use case's "test_suite"`)
			}
			fromSuite[l] = true
		}
	}
	for _, u := range e.UseCases {
		for _, suite := range u.Suites {
			at := place{u.File, suite.Line}
			if _, ok := suites[fold(suite.Name)]; !ok {
				a.fail(at, "unknown-trace", fmt.Sprintf("no test suite has the id %.120q", suite.Name), "correct it, or add the suite in docs/specs/test-suites")
			} else if !fromSuite[link{fold(u.ID), fold(suite.Name)}] {
				a.fail(at, "one-way-link", fmt.Sprintf("the suite %s does not name the use case %s", suite.Name, u.ID), `add it to the suite's "traces"`)
			}
		}
	}
}

func (a *auditor) declare(declared map[string]place, id string, at place) {
	if first, ok := declared[fold(id)]; ok {
		a.fail(at, "invalid", fmt.Sprintf("the id %.120s is already at %s:%d", id, a.shown(first.file), first.line), "give each an id of its own")
		return
	}
	declared[fold(id)] = at
}

// checkIndex checks that the index lists each SRD with a path that leads to it.
func (a *auditor) checkIndex(specs *backlog.Specs) {
	for _, d := range specs.SRDs {
		listed := false
		for _, entry := range specs.Index {
			if !strings.EqualFold(entry.ID, d.ID) {
				continue
			}
			listed = true
			if !slices.ContainsFunc(a.filesFor(entry), func(file string) bool { return sameFile(file, d.File) }) {
				a.fail(place{entry.File, entry.Line}, "dead-index-path", fmt.Sprintf("the path %.200q does not lead to %s", entry.Path, d.ID), "write "+a.shown(d.File))
			}
		}
		if !listed && len(specs.Index) > 0 {
			a.warn(place{d.File, d.Line}, "not-indexed", d.ID+" is not in the srd_index", "add it to "+a.shown(specs.Index[0].File))
		}
	}
}

// filesFor returns the files that an entry may mean. Its path may start from the project, from the index's folder, or from
// the folder above that.
func (a *auditor) filesFor(entry backlog.IndexEntry) (files []string) {
	docs := filepath.Dir(entry.File)
	for _, dir := range []string{a.Dir, docs, filepath.Dir(docs)} {
		file := filepath.Join(dir, strings.ReplaceAll(entry.Path, `\`, "/"))
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files = append(files, file)
		}
	}
	return files
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, err2 := os.Stat(b)
	return err == nil && err2 == nil && os.SameFile(first, second)
}
