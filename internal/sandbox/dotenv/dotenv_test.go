package dotenv

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func outer(name string) string { return map[string]string{"OUTER": "outer"}[name] }

func TestParse(t *testing.T) {
	for text, want := range map[string][]Variable{
		"\uFEFF# note\r\n\r\nexport A = 1 \r\nB=\nC": {{"A", "1"}, {"B", ""}},
		"A=a#b # note\nB= # note\nC=x=y":             {{"A", "a#b"}, {"B", ""}, {"C", "x=y"}},
		`A="a\n\"b\" # \${X} \d" # note`:             {{"A", "a\n\"b\" # ${X} \\d"}},
		"A='${OUTER}\\n\nnext'\nB=`it's`":            {{"A", "${OUTER}\\n\nnext"}, {"B", "it's"}},
		"A=1\nB=${A}-${OUTER}-${NO:-x}-$A-${":        {{"A", "1"}, {"B", "1-outer-x-$A-${"}},
		"A=1\r\uFEFFB='“x”'\r":                       {{"A", "1"}, {"B", "“x”"}},
		"export=1\nspring.url=it's":                  {{"export", "1"}, {"spring.url", "it's"}},
	} {
		got, err := Parse(text, outer)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestErrorsGiveTheLineAndNoValue(t *testing.T) {
	for _, line := range []string{`B="dummy123`, `B='x' dummy123`, "dummy123 x", "=dummy123", "B=“dummy123”", "B\x00=\x00dummy123", "B=dummy123\x00", "B=" + strings.Repeat("dummy123", 1<<15)} {
		if _, err := Parse("A='1\n'\n"+line, outer); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || strings.Contains(err.Error(), "dummy") {
			t.Errorf("%.20q: got %v", line, err)
		}
	}
}

func TestSecretsLeaveTrivialValuesAlone(t *testing.T) {
	got := Secrets([]Variable{
		{"DEBUG", "true"}, {"API_KEY", "1"}, {"PORT", "5432"}, {"HOST", "localhost"}, {"MODE", "Production"}, {"PGPASSWORD", "postgres"},
		{"DB_PASS", "hunt3r"}, {"URL", "pg://app:s3cr3t@db/x"}, {"PEM", "-----BEGIN KEY-----\nAAAABBBBCCCCDDDD\n"},
	})
	want := []string{"-----BEGIN KEY-----\nAAAABBBBCCCCDDDD", "pg://app:s3cr3t@db/x", "AAAABBBBCCCCDDDD", "hunt3r", "s3cr3t"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Whatever parses must be fit for an environment, and must read the same when written out again.
func FuzzParse(f *testing.F) {
	f.Add("export A=\"a\\n${B:-c}\" # d\nB='x\ny'\nC=${A}")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, text string) {
		variables, _ := Parse(text, outer)
		var again strings.Builder
		for _, v := range variables {
			if v.Name == "" || strings.ContainsAny(v.Name, "= \x00") || strings.ContainsRune(v.Value, 0) {
				t.Fatalf("got %q", v)
			}
			again.WriteString(v.Name + `="` + quote.Replace(v.Value) + "\"\n")
		}
		if got, err := Parse(again.String(), outer); err != nil || !cmp.Equal(got, variables) {
			t.Fatalf("%q became %q, %v", variables, got, err)
		}
	})
}
