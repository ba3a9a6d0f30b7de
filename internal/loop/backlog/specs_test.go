package backlog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const oneItem = "requirements: {R1: {items: [{R1.1: One.}]}}\n"

// load writes files into a folder of their own, and loads it.
func load(t *testing.T, files map[string]string) (*Specs, error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadSRDs(".")
}

// plan gives each task as "id<need,need".
func plan(t *testing.T, specs *Specs, maxWeight int) []string {
	t.Helper()
	tasks, err := specs.Tasks(maxWeight)
	if err != nil {
		t.Fatal(err)
	}
	roundTrip(t, tasks)
	var got []string
	for _, task := range tasks {
		got = append(got, task.ID+"<"+strings.Join(task.Needs, ","))
	}
	return got
}

func TestLayouts(t *testing.T) {
	want := []string{"srd001-text-R1.1-to-R2.1<", "srd002-slug-R1.1<srd001-text-R1.1-to-R2.1", "srd000-feed-R1.1<srd001-text-R1.1-to-R2.1,srd002-slug-R1.1"}
	for below, want := range map[string][]string{
		"": want, "docs": want, "docs/specs": want, "docs/" + srdFolder: want, "docs/" + srdFolder + "/srd001-text.yaml": want[:1],
	} {
		specs, err := LoadSRDs(filepath.Join("testdata/shop", below))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, plan(t, specs, 0)); diff != "" {
			t.Errorf("%s: %s", below, diff)
		}
	}
}

func TestTasksByWeight(t *testing.T) {
	specs, err := LoadSRDs("testdata/shop/docs/" + srdFolder + "/srd001-text.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for weight, want := range map[int]string{
		1: "R1.1< R1.2<R1.1 R2.1<R1.2", 2: "R1.1< R1.2<R1.1 R2.1<R1.2", 3: "R1.1-to-R1.2< R2.1<R1.1-to-R1.2", 4: "R1.1-to-R2.1<",
	} {
		if got := strings.ReplaceAll(strings.Join(plan(t, specs, weight), " "), "srd001-text-", ""); got != want {
			t.Errorf("at weight %d got %s, want %s", weight, got, want)
		}
	}
	_, err = specs.Tasks(-1)
	wantFaults(t, err, "|0 for no limit")
}

func TestTasksTellTheirPart(t *testing.T) {
	specs, err := LoadSRDs("testdata/shop")
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := specs.Tasks(3)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct{ has, lacks []string }{
		{[]string{"have accents", "G1: Text can", "Other scripts", "R1.2: Fold keeps digits.", "AC1: The folding tests pass. (for R1.1; the part that rests on R2.1"}, []string{"invalid UTF-8", "AC2"}},
		{[]string{"up to R1.2", "R2.1: Fold replaces", "pass. (for R2.1)", "AC2: The package"}, []string{"keeps digits"}},
		{[]string{"srd001-text, for Fold", "AC1: The slug tests pass. (for R1.1)"}, []string{"later task"}},
	} {
		for _, part := range c.has {
			if !strings.Contains(tasks[i].Spec, part) {
				t.Errorf("task %d lacks %q:\n%s", i, part, tasks[i].Spec)
			}
		}
		for _, part := range c.lacks {
			if strings.Contains(tasks[i].Spec, part) {
				t.Errorf("task %d has %q", i, part)
			}
		}
	}
	d, item := specs.Find(tasks[1].Requirements[0])
	if item == nil || item.ID != "R2.1" || item.Line != 18 || d.Release != "01.0" || len(d.CriteriaFor(item.ID)) != 1 {
		t.Errorf("Find gives %+v of %+v", item, d)
	}
	if d, _ := specs.Find("srd001-text-R9"); d != nil {
		t.Errorf("Find gives %s for an unknown node", d.ID)
	}
}

func TestSRDForms(t *testing.T) {
	want := SRD{ID: "a", Goals: []Statement{{"G1", "Good."}},
		Items: []Item{
			{ID: "1.10", Node: "a-1.10", Text: "One.", Group: "R1", Weight: 2},
			{ID: "1.2", Node: "a-1.2", Text: "Two.", Group: "R1", Weight: 1}},
		Criteria: []Criterion{{ID: "AC1", Text: "Holds.", Traces: []string{"1.10", "1.2"}}}}
	for name, text := range map[string]string{
		"keyed": "id: a\nowner: me\ngoals: [{G1: Good.}]\nrequirements:\n  R1:\n    items:\n    - weight: 2\n      1.10: One.\n      rationale: Why.\n    - 1.2: Two.\n" +
			"acceptance_criteria: [{id: AC1, criterion: Holds., traces: [1.10, a-1.2]}]",
		"listed": "---\nID: a\nGoals: [{id: G1, text: Good.}]\ndepends-on: none\nrequirements:\n- id: R1\n  items: [{id: 1.10, text: One., weight: '2'}, {id: 1.2, text: Two.}]\n" +
			"Acceptance Criteria:\n- AC1: Holds.\n  traces: 1.10, 1.2\n---\n",
		"mapped": "id: a\nheavy: &heavy {weight: 2}\ngoals: {G1: Good.}\nrequirements:\n  R1:\n    items:\n      1.10: {<<: *heavy, text: One.}\n      1.2: Two.\n" +
			"acceptance_criteria: {AC1: {text: Holds., traces: r1}}",
		"pasted": "```yaml\nid:\u00a0a\ngoals:\n-\u00a0G1:\u00a0Good.\nrequirements:\n\u00a0 R1: [{1.10: One., weight: 2}, {1.2: Two.}]\n" +
			"acceptance_criteria: [{AC1: Holds., traces: R1}]\n```\n",
		"bare": "id: a\r\ngoals:\r\n- G1: Good.\r\nrequirements:\r\n  R1:\r\n  - 1.10:\r\n    text: One.\r\n    weight: 2\r\n  - 1.2: Two.\r\n" +
			"acceptance_criteria: {id: AC1, text: Holds., traces: [R1, 1.2]}",
	} {
		t.Run(name, func(t *testing.T) {
			specs, err := load(t, map[string]string{"SRD1.yml": text, ".srd1.yaml": "{", "other.yaml": "{"})
			if err != nil {
				t.Fatal(err)
			}
			places := cmp.Options{cmpopts.IgnoreFields(SRD{}, "File", "Line"), cmpopts.IgnoreFields(Item{}, "Line"), cmpopts.IgnoreFields(Criterion{}, "Line")}
			if diff := cmp.Diff([]SRD{want}, specs.SRDs, places); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReleases(t *testing.T) {
	for name, c := range map[string]struct{ roadMap, overview, want string }{
		"none":      {"", "Prose.", "a< b< c<"},
		"numerical": {"", "|\n  - 1.10: srd-a\n  - v1.9: srd-b,\n    srd-c\n  Unlike srd-a.", "b< c< a<c,b"},
		"road map":  {"[{version: 2}, {version: 3}, 1.0]", "|\n  - 01.0: srd-a (the core)\n  - **02.0**: `srd-c`.", "b< c< a<c"},
		"folded":    {"", ">\n  Releases:\n  - 1: srd-c\n  - 2: srd-b\n  - 3: srd-a", "c< b<c a<b"},
		"wrapped":   {"", "|\n  - 1: srd-c and\n    srd-b\n\n    Later comes srd-a.\n  - 2: srd-a", "b< c< a<c,b"},
	} {
		t.Run(name, func(t *testing.T) {
			specs, err := load(t, map[string]string{
				"srd1.yaml": "id: srd-c\n" + oneItem, "srd2.yaml": "id: srd-b\n" + oneItem + "---\nid: srd-a\n" + oneItem,
				"road-map.yaml": "releases: " + c.roadMap, "SPECIFICATIONS.yaml": "overview: " + c.overview,
			})
			if err != nil {
				t.Fatal(err)
			}
			if got := strings.NewReplacer("srd-", "", "-R1.1", "").Replace(strings.Join(plan(t, specs, 0), " ")); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLongIDsStaySafe(t *testing.T) {
	specs, err := load(t, map[string]string{"srd.yaml": "id: " + strings.Repeat("a", 99) + "\nrequirements: {R1: [{lock: One.}, {R2: Two.}]}"})
	if err != nil {
		t.Fatal(err)
	}
	if got := plan(t, specs, 1); len(got) != 2 {
		t.Errorf("got %q, want two tasks", got)
	}
}

func TestSRDFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 80; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"no SRD":  {files{"a.yaml": "id: a"}, []string{". has no SRD"}},
		"empty":   {files{"srd1.yaml": "# soon"}, []string{"srd1.yaml: |empty"}},
		"no id":   {files{"srd1.yaml": "title: T"}, []string{"srd1.yaml:1: |has no id", "srd1.yaml:1: |no items"}},
		"a list":  {files{"srd1.yaml": "- id: a"}, []string{"srd1.yaml:1: |not a mapping"}},
		"bad id":  {files{"srd1.yaml": oneItem + "id: a b"}, []string{"srd1.yaml:2: |branch"}},
		"same id": {files{"srd1.yaml": "id: a\n" + oneItem, "srd2.yaml": oneItem + "id: A"}, []string{"srd2.yaml:2: |already at srd1.yaml:1"}},
		"syntax": {files{"srd1.yaml": "id: a\ntitle: T\nproblem: It says: no\n", "srd2.yaml": "id: b\ndepends_on: a\n" + oneItem},
			[]string{"srd1.yaml:3: |not valid YAML"}},
		"tab":         {files{"srd1.yaml": "id: a\ngoals:\n\t- G"}, []string{"srd1.yaml:3: |tab"}},
		"overview":    {files{"srd1.yaml": "id: a\n" + oneItem, "SPECIFICATIONS.yaml": "overview:\n- 1: a"}, []string{`SPECIFICATIONS.yaml:2: |"|" after`}},
		"many":        {files{"srd1.yaml": "id: a\nrequirements: {R1: [" + strings.Repeat("{R: x},", maxItems+1) + "]}"}, []string{"srd1.yaml:1: |limit is 2000"}},
		"empty index": {files{"srd1.yaml": "id: a\n" + oneItem, "SPECIFICATIONS.yaml": ""}, []string{"SPECIFICATIONS.yaml: |empty"}},
		"member":      {files{"srd1.yaml": "id: a\n" + oneItem, "SPECIFICATIONS.yaml": "overview: |\n - 1: a, url-slugs, and some well-known prose"}, []string{`SPECIFICATIONS.yaml:2: |"url-slugs"`}},
		"bomb":        {files{"srd1.yaml": bomb}, []string{"srd1.yaml:1: |aliases"}},
		"loop":        {files{"srd1.yaml": "&a {<<: *a}"}, []string{"srd1.yaml:1: |aliases"}},
		"too long":    {files{"srd1.yaml": strings.Repeat("#", maxYAMLBytes+1)}, []string{"srd1.yaml |limit of 1 MiB"}},
		"keys": {files{"srd1.yaml": "id: a\nid: b\ndepend_on: [c]\ngoals: [{id: G1, text: Fast, and small}]\n" + oneItem},
			[]string{"srd1.yaml:2: |already on line 1", `srd1.yaml:3: |write "depends_on"`, "srd1.yaml:4: |comma"}},
		"items": {files{"srd1.yaml": "id: a\nrequirements:\n  R1:\n    items:\n    - No id.\n    - R1.1: One.\n      weight: 1.5\n    - R1.1: Again.\n    - R1.2:\n  R2: Text.\n" +
			"acceptance_criteria:\n- id: AC1\n  criterion: C\n  traces:\n  - R1.1\n  - R9\ndepends_on:\n- srd_id: b"},
			[]string{"srd1.yaml:5: |no id", "srd1.yaml:7: |weight", "srd1.yaml:8: |already at srd1.yaml:6", "srd1.yaml:9: |no text", "srd1.yaml:10: |no items", `srd1.yaml:16: |"R9"`, `srd1.yaml:18: |"b"`}},
		"lost indent": {files{"srd1.yaml": "id: a\nrequirements:\n  R1:\n    items:\n    - R1.1: One.\n    R1.2: Two.\nR2:\n  items:\n  - R2.1: Three."},
			[]string{"srd1.yaml:6: |indent", "srd1.yaml:7: |indent"}},
		"cycle": {files{"srd1.yaml": "id: a\ndepends_on: [b]\n" + oneItem, "srd2.yaml": "id: b\ndepends_on: [A]\n" + oneItem},
			[]string{"srd1.yaml:2: |a depends on b, b depends on a"}},
		"release cycle": {files{"srd1.yaml": "id: a\nrelease: 2\n" + oneItem, "srd2.yaml": "id: b\nrelease: 1\ndepends_on: [a]\n" + oneItem},
			[]string{"srd2.yaml:3: |a (release 2) comes after b (release 1), b depends on a"}},
		"index": {files{"srd1.yaml": "id: srd1\nrelease: 1\n" + oneItem, "road-map.yaml": "releases:\n- version: 1\n- version: 2\n- version: 2.0\n- name: x",
			"SPECIFICATIONS.yaml": "overview: |\n\n  - 2: srd1\n  - 3: srd1, srd7\nsrd_index:\n- id: srd8"},
			[]string{"SPECIFICATIONS.yaml:3: |already in 1", "SPECIFICATIONS.yaml:4: |road map lacks", `SPECIFICATIONS.yaml:4: |"srd7"`, `SPECIFICATIONS.yaml:6: |"srd8"`,
				"road-map.yaml:4: |twice", "road-map.yaml:5: |no version"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, c.files)
			wantFaults(t, err, c.want...)
		})
	}
}

func FuzzLoadSRDs(f *testing.F) {
	samples, _ := filepath.Glob("testdata/shop/docs/" + srdFolder + "/*")
	for _, sample := range samples {
		data, err := os.ReadFile(sample)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data), "overview: |\n  - 2: srd000-feed\nreleases: [&a {version: 2}]\nsrd_index: []", 2)
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, srd, index string, maxWeight int) {
		for name, text := range map[string]string{"srd.yaml": srd, "SPECIFICATIONS.yaml": index, "road-map.yaml": index} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		specs, err := LoadSRDs(folder)
		if err == nil {
			plan(t, specs, max(maxWeight, 0))
		} else if !strings.HasPrefix(err.Error(), folder) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
