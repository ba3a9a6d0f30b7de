package backlog

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/engine/taskcheck"
)

// ErrNoSRD is matched by the error for a folder that has none.
var ErrNoSRD = errors.New("no SRD")

const claimKeys = "tests test gotests gotest"

// Claim names a test as evidence. Test is empty where something other than a name was written.
type Claim struct {
	Test string
	// Planned is set for a test that is not expected to exist yet.
	Planned bool
	Line    int
}

// Evidence is the test suites and use cases that are kept beside SRDs. Their references are not checked.
type Evidence struct {
	Suites   []TestSuite
	UseCases []UseCase
}

// Reference is an id as it was written.
type Reference struct {
	Name string
	Line int
}

// TestSuite is a file of test cases.
type TestSuite struct {
	ID, File string
	Line     int
	// Traces are what the suite as a whole is for, such as use cases.
	Traces []Reference
	Cases  []TestCase
}

// TestCase ties tests to criteria.
type TestCase struct {
	Name    string
	Line    int
	Planned bool
	Traces  []Reference
	Claims  []Claim
}

// UseCase names the suites that test it.
type UseCase struct {
	ID, File string
	Line     int
	Suites   []Reference
	// Steps are the ids in its lists, such as F1 of its flow and S1 of its success criteria.
	Steps []string
}

// LoadEvidence reads the folders test-suites and use-cases for a path that LoadSRDs takes. Either may be missing.
func LoadEvidence(path string) (*Evidence, error) {
	_, docs, err := findSRDs(path)
	switch {
	case errors.Is(err, ErrNoSRD):
		docs = filepath.Join(path, "docs")
	case err != nil || docs == "":
		return &Evidence{}, err
	}
	e, found := &Evidence{}, &faults{}
	eachDocument(found, docs, "test-suites", func(f yamlFile, root *yaml.Node) { e.Suites = append(e.Suites, f.testSuite(root)) })
	eachDocument(found, docs, "use-cases", func(f yamlFile, root *yaml.Node) { e.UseCases = append(e.UseCases, f.useCase(root)) })
	return e, found.err()
}

func eachDocument(found *faults, docs, name string, read func(yamlFile, *yaml.Node)) {
	for _, folder := range []string{filepath.Join(docs, "specs", name), filepath.Join(docs, name)} {
		files, err := yamlFiles(folder, func(string) bool { return true })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			source{folder, found}.fail(0, "cannot be listed: %v", err)
		}
		if len(files) > taskcheck.MaxTasks {
			source{folder, found}.fail(0, "it has %d files, and the limit is %d; merge some", len(files), taskcheck.MaxTasks)
			continue
		}
		for _, file := range files {
			f := yamlFile{source{file, found}}
			for _, root := range f.documents() {
				read(f, root)
			}
		}
	}
}

func (f yamlFile) testSuite(root *yaml.Node) TestSuite {
	m := f.mapping(root, "a test suite")
	f.checkSpelling(m, "id traces test_cases")
	s := TestSuite{ID: f.requiredText(root, m, "id"), File: f.name, Line: root.Line, Traces: f.references(m.only("traces usecase usecases"))}
	cases := list(m.get("testcases cases"))
	if isMapping(root) && len(cases) == 0 {
		f.fail(root.Line, `the suite has no "test_cases"; list them there, each with a name, tests and traces`)
	}
	for _, entry := range cases {
		c := f.mapping(entry, "this test case")
		f.checkSpelling(c, "name traces status go_test")
		s.Cases = append(s.Cases, TestCase{
			Name: f.requiredText(entry, c, "name id"), Line: entry.Line, Planned: isPlanned(c),
			Traces: f.references(c.only("traces usecase")), Claims: claimsIn(c),
		})
	}
	return s
}

func (f yamlFile) useCase(root *yaml.Node) UseCase {
	m := f.mapping(root, "a use case")
	u := UseCase{ID: f.requiredText(root, m, "id"), File: f.name, Line: root.Line, Suites: f.references(m.only("testsuite testsuites"))}
	if isMapping(root) && len(u.Suites) == 0 {
		f.fail(root.Line, `the use case has no "test_suite"; give the id of the suite that tests it`)
	}
	for _, p := range m {
		for _, entry := range list(p.value) {
			u.Steps = append(u.Steps, stepsOf(entry)...)
		}
	}
	return u
}

// stepsOf finds the ids of "id: S1" and of "S1: text". It records no fault, since most of a use case is for people.
func stepsOf(entry *yaml.Node) (ids []string) {
	if !isMapping(entry) {
		return nil
	}
	for _, p := range (yamlFile{source{faults: &faults{}}}).mapping(entry, "a step") {
		if p.key == "id" {
			ids = append(ids, p.value.Value)
		} else if recordID().MatchString(p.key) {
			ids = append(ids, p.key)
		}
	}
	return ids
}

// requiredText reads the first of some keys from m, which is the mapping of n.
func (f yamlFile) requiredText(n *yaml.Node, m mapping, keys string) string {
	key, _, _ := strings.Cut(keys, " ")
	text := f.text(m.get(keys), "the "+key)
	if text == "" && isMapping(n) {
		f.fail(n.Line, "the key %q is missing or empty; add it", key)
	}
	return text
}

// references reads the ids that are the values of m. It splits them at commas only, as "srd001-text AC1" is one name.
func (f yamlFile) references(m mapping) []Reference {
	var found []Reference
	for _, p := range m {
		for _, entry := range list(p.value) {
			for name := range strings.SplitSeq(f.text(entry, "an entry of "+p.key), ",") {
				name = strings.TrimSpace(name)
				if name != "" {
					found = append(found, Reference{name, entry.Line})
				}
			}
		}
	}
	return found
}

// claimsIn returns the tests that a mapping names. It records no fault, since an SRD can be worked on whatever it says of
// tests.
func claimsIn(m mapping) []Claim {
	var found []Claim
	for _, p := range m.only(claimKeys) {
		for _, entry := range list(p.value) {
			names := []string{entry.Value}
			if strings.HasPrefix(squash(p.key), "go") && !strings.Contains(entry.Value, "/") && !strings.HasPrefix(entry.Value, "go test") {
				names = strings.Split(entry.Value, ",")
			}
			for _, name := range names {
				found = append(found, Claim{Test: strings.TrimSpace(name), Planned: isPlanned(m), Line: entry.Line})
			}
		}
	}
	return found
}

func isPlanned(m mapping) bool {
	status := m.get("status")
	return status != nil && squash(status.Value) == "planned"
}
