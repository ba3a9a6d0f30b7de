package tomldoc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

const sample = `z = 1
a.b = "x"
list = [
  "one",
  { k = true },
]
[t.inner]
when = 2020-01-02
[t]
Max-Cost = 2.5
[[rows]]
n = 1
[[rows]]
[rows.sub]
n = 0x10
`

func leaves(v *Value) []string {
	if v.Kind != Table && v.Kind != Array {
		return []string{fmt.Sprintf("%d %s=%s", v.Line, v.Path, v.Text)}
	}
	var out []string
	for _, item := range v.Items {
		out = append(out, leaves(item)...)
	}
	return out
}

func TestParseKeepsOrderLinesAndPaths(t *testing.T) {
	var r Report
	root := r.Parse("f.toml", sample)
	want := []string{"1 z=1", "2 a.b=x", "4 list[0]=one", "5 list[1].k=true", "8 t.inner.when=2020-01-02",
		"10 t.Max-Cost=2.5", "12 rows[0].n=1", "15 rows[1].sub.n=0x10"}
	if got := leaves(root); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if table := root.Get("T"); table.Line != 9 || table.Get("max_cost") == nil {
		t.Errorf("table: %+v", table)
	}
	if n := r.Count(root.Get("rows").Items[1].Get("sub").Get("n"), 0); n != 16 || len(r.Findings()) > 0 {
		t.Errorf("got %d, %v", n, r.Findings())
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"My settings\na = 1", 1, "start it with #"},
		{"Settings\n\na = 1", 1, "start it with #"},
		{"Settings", 1, "start it with #"},
		{"a = 1\nTitle\nb = 1\n", 2, "start it with #"},
		{"a = 1\nb = “x”\n", 2, "straight quotes"},
		{"a = 1\nb = \"x”\nc = 1", 2, "straight quotes"},
		{"a = 1\nb\u00a0= 2", 2, "U+00A0"},
		{"a = 1\n\uFEFFb = 2", 2, "invisible"},
		{"a = −1", 1, "plain -"},
		{"a = True", 1, "write true"},
		{"a = 20,000", 1, "no commas"},
		{"a = 010", 1, "leading zeros"},
		{"a = 25%", 1, "double quotes"},
		{"a = 10m", 1, "double quotes"},
		{"a =\nb = 1", 1, "no value"},
		{"a: 1", 1, "in place of the colon"},
		{"max cost = 1", 1, "cannot contain spaces"},
		{`a = "C:\Users\me"`, 1, "single quotes"},
		{"```toml\na = 1\n```", 1, "Markdown"},
		{"; note\na = 1", 1, "comment with #"},
		{"a = 1\n<<<<<<< HEAD\n", 2, "merge conflict"},
		{`{"a": 1}`, 1, "JSON"},
		{"a = 1\nb = \"\"\"\ntext\nmore\n", 2, "not closed"},
		{"a = \"\"\"\n“match” \\d+\n\"\"\"\n", 2, "backslash"},
		{"a = [\n“x”,\n]", 2, "straight quotes"},
		{"a = [\n1,\n2\n", 3, "brackets"},
		{"a = 1\n\na = 2", 3, "already given on line 1"},
		{"max-cost = 1\nMAX_COST = 2", 2, "already given on line 1"},
		{"[t]\n[t]", 2, "already given on line 1"},
		{"t = 1\n[t.u]", 2, "already given on line 1"},
		{"[t]\n[[t]]", 2, "already given on line 1"},
		{"a = " + strings.Repeat("[", 17) + strings.Repeat("]", 17), 1, "levels of nesting"},
		{strings.Repeat("a.", 17) + "a = 1", 1, "levels of nesting"},
		{"a = [" + strings.Repeat("1,", MaxItems+1) + "]", 1, "entries in one"},
		{"a = [" + strings.Repeat("["+strings.Repeat("1,", 200)+"],", 60) + "]", 1, "10000 values"},
		{strings.Repeat("k", MaxKeyBytes+1) + " = 1", 1, "bytes in a key"},
		{strings.Repeat("#", MaxBytes+1), 1, "1 MiB"},
	} {
		var r Report
		r.Parse("f.toml", c.text)
		if got := r.Findings(); len(got) != 1 || got[0].Line != c.line || !strings.Contains(got[0].String(), c.want) {
			t.Errorf("%.40q: got %v, want line %d and %q", c.text, got, c.line, c.want)
		}
	}
}

func TestSyntaxErrorsDoNotRepeatTheLine(t *testing.T) {
	for _, text := range []string{"key = sk-hunter2", `key = "sk-hunter2`, "key: sk-hunter2", "key = 1hunter2"} {
		var r Report
		if r.Parse("f", text) != nil || strings.Contains(fmt.Sprint(r.Findings()), "hunter2") {
			t.Errorf("%q: %v", text, r.Findings())
		}
	}
}

func TestPercent(t *testing.T) {
	for text, want := range map[string]float64{
		`"25%"`: 25, `" 25 % "`: 25, "\"25\u202f%\"": 25, `"12,5%"`: 12.5, `"0.5％"`: 0.5, `"100%"`: 100,
		`25`: 0, `0.25`: 0, `"25"`: 0, `"0%"`: 0, `"101%"`: 0, `"-5%"`: 0, `"NaN%"`: 0, `"1,000%"`: 0, `"%"`: 0, `[]`: 0,
	} {
		var r Report
		got := r.Percent(r.Parse("f", "p = "+text).Get("p"))
		if got != want || (want == 0) != (len(r.Findings()) == 1) {
			t.Errorf("%s: got %v, %v", text, got, r.Findings())
		}
	}
}

func TestAccessorsFallBackAndReport(t *testing.T) {
	var r Report
	f := r.Fields(r.Parse("f", `
count = 4.000
minus = -1
flag = "true"
pick = " Ｄead-End "
typo = "alow"
path = "docs\notes.md"
cuont = 1`))
	got := fmt.Sprintln(r.Count(f.Get("count"), 7), r.Count(f.Get("minus"), 7), r.Bool(f.Get("flag"), false), r.Bool(f.Get("absent"), true),
		r.Choice(f.Get("pick"), "", "dead_end"), r.Choice(f.Get("typo"), "ask", "allow", "ask"), r.FilePath(f.Get("path")) == "")
	if got != "7 7 false true dead_end ask true\n" {
		t.Errorf("values: %s", got)
	}
	r.WarnUnknown(f.Unknown()[0], f.Known())
	want := []string{"f:2: count: must be a whole number", "f:3: minus: -1 is out of range", "f:4: flag: must be true or false",
		`f:6: typo: "alow" is not a known value; did you mean "allow"?`, "f:7: path: the path has a control", `f:8: cuont: unknown key, ignored; did you mean "count"?`}
	if !slices.EqualFunc(r.Findings(), want, func(f Finding, prefix string) bool { return strings.HasPrefix(f.String(), prefix) }) {
		t.Errorf("findings: %v", r.Findings())
	}
}

func TestSuggest(t *testing.T) {
	options := []string{"max_cost", "max_tokens", "yes", "timeout", "tool_permissions"}
	for word, want := range map[string]string{
		"max_cots": "max_cost", "maxCost": "max_cost", "max_cost_usd": "max_cost", "permissions": "tool_permissions",
		"timout": "timeout", "max_token": "max_tokens", "theme": "", "max": "", "": "",
	} {
		if got := Suggest(word, options); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

// FuzzParse holds the tree to the library's own decoder, wherever both accept a document.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "a = “x”", "[a]\n[a]", "a = \"\"\"\n", "a = [[1], [{b = -0}]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var r Report
		root := r.Parse("f", text)
		for _, finding := range r.Findings() {
			if finding.Line < 1 || finding.Line > strings.Count(text, "\n")+1 || finding.Fix == "" {
				t.Fatalf("bad finding: %+v", finding)
			}
		}
		if root == nil && len(r.Findings()) == 0 {
			t.Fatal("refused without a reason")
		}
		var want map[string]any
		if len(r.Findings()) == 0 && toml.Unmarshal([]byte(text), &want) == nil && len(leaves(root)) != countLeaves(want) {
			t.Fatalf("got %q, want %v", leaves(root), want)
		}
	})
}

func countLeaves(v any) int {
	n := 0
	switch v := v.(type) {
	case map[string]any:
		for _, item := range v {
			n += countLeaves(item)
		}
	case []any:
		for _, item := range v {
			n += countLeaves(item)
		}
	default:
		return 1
	}
	return n
}
