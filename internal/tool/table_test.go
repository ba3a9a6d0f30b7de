package tool

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
)

// A change to a byte of these spoils every cached prefix. A new tool at the end of the table needs no change here.
func TestModelsAreToldExactlyThis(t *testing.T) {
	want, err := os.ReadFile("testdata/specs.txt")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, spec := range Specs(Names()) {
		fmt.Fprintf(&got, "%s\n%s\n%s\n\n", spec.Name, spec.Description, spec.Schema)
		if !json.Valid(spec.Schema) {
			t.Errorf("the schema of %s is not JSON", spec.Name)
		}
	}
	if diff := cmp.Diff(string(want), got.String()[:min(got.Len(), len(want))]); diff != "" {
		t.Error(diff)
	}
}

// Package config lies below this one and spells the aliases itself.
func TestSettingsKnowEveryAlias(t *testing.T) {
	for _, d := range table {
		for _, alias := range d.Aliases {
			repo := &config.RepoSource{Path: "tenon.toml", Text: "[tool_permissions]\n" + alias + " = 'deny'"}
			settings, _, err := config.Load(config.Sources{Repo: repo, Tools: Names()})
			if err != nil || settings.Permissions[d.Name] != event.Deny {
				t.Errorf("%s does not stand for %s: %v, %v", alias, d.Name, settings.Permissions, err)
			}
		}
	}
}

func TestSubjectAndCaption(t *testing.T) {
	for _, c := range []struct{ name, args, subject, caption string }{
		{EditFile, `{"path":"a.go"}`, "a.go", "a.go"},
		{Search, `{"pattern":"x+","path":"p"}`, "x+", "x+"},
		{"shell", `{"command":"ls"}`, "ls", "ls"},
		{ListDir, ``, ".", "."},
		{ReadFiles, `{"paths":["a","b"]}`, "a b", "a b"},
		{GiveUp, `{"reason":"no"}`, "", ""},
		{ContextWrite, `{"region":"plan","content":"x"}`, "", "plan"},
		{Verdict, `{"verdict":"block","findings":[]}`, "", "block"},
	} {
		call := event.Call{Name: c.name, Args: []byte(c.args)}
		if Subject(call) != c.subject || Caption(call) != c.caption {
			t.Errorf("%s: got %q and %q", c.name, Subject(call), Caption(call))
		}
	}
}

// berlin is a workspace that has only a clock and a locale.
type berlin struct{ Workspace }

func (berlin) Now() time.Time {
	return time.Date(2026, 5, 1, 12, 0, 0, 0, time.FixedZone("CEST", 2*3600))
}
func (berlin) Getenv(name string) string { return map[string]string{"LANG": "de_DE.UTF-8"}[name] }
func (berlin) Mask(text string) string   { return text }

func TestTheSeedsTellTheUsersTimeAndLocale(t *testing.T) {
	for name, want := range map[string]string{
		CurrentTime: "2026-05-01T12:00:00+02:00 (Friday, CEST)",
		LocaleInfo:  "Locale: de_DE.UTF-8\nTime zone: CEST, UTC+02:00",
	} {
		if got := Run(t.Context(), berlin{}, event.Call{Name: name}, 0).Text; got != want || !slices.Contains(Seeds(), name) {
			t.Errorf("%s: got %q, want %q; the seeds are %v", name, got, want, Seeds())
		}
	}
}
