package proof

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func TestChoosingChecks(t *testing.T) {
	root := t.TempDir()
	module := func(dir string) files {
		return files{dir + "go.mod": goMod, dir + "shop.go": goBuggy, dir + "shop_test.go": goHeader + goTotal}
	}
	edit := files{"shop.go": goMended}
	fates := map[checkState]string{unchanged: "unchanged", revised: "revised", dropped: "dropped", added: "added", gone: "gone"}
	for name, c := range map[string]struct {
		before, edits files
		settings      config.Settings
		prefix        string
		want          []string
	}{
		"detection beats the workflow":     {before: module(""), edits: edit, want: []string{"detected unchanged ."}},
		"a flag beats detection":           {before: module(""), edits: edit, settings: config.Settings{Check: "./check"}, want: []string{"declared unchanged ."}},
		"a flag runs where tenon started":  {before: module("a/"), edits: edit, settings: config.Settings{Check: "./check"}, prefix: "a/", want: []string{"declared unchanged a"}},
		"the workflow is the last resort":  {before: files{"a.c": "int a;"}, edits: files{"a.c": "int b;"}, want: []string{"workflow unchanged ."}},
		"a new module adds its check":      {before: module(""), edits: module("b/"), want: []string{"detected unchanged .", "detected added b"}},
		"a deleted module has none to run": {before: module("a/"), edits: files{"a/go.mod": deleted, "a/shop.go": deleted, "a/shop_test.go": deleted}, want: []string{"detected gone a"}},
		"another runner revises the check": {
			before: files{"package.json": jsPackage}, edits: files{"package.json": `{"scripts": {"test": "jest"}}`}, want: []string{"detected revised ."},
		},
		"a repository's check runs beside its file": {
			before: module("a/"), edits: edit, prefix: "a/", want: []string{"declared unchanged ."},
			settings: config.Settings{Check: "./check", Repo: config.RepoSource{Path: filepath.Join(root, "tenon.toml"), Text: `check = "./check"`}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, s := range newPolicy(c.settings, root, c.prefix).choose(changeOf(c.before, c.edits), []string{"./from-the-model"}) {
				if s.check.Kind == runner.KindTest {
					got = append(got, fmt.Sprint(s.origin, " ", fates[s.state], " ", s.check.Dir))
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAChangedCheckInTheSettingsFileIsReported(t *testing.T) {
	check := runner.Check{Kind: runner.KindTest, Dir: ".", Command: "./check"}
	judgeEdit := func(text string) *event.Proof {
		s := &suite{check: check, origin: declared, old: outcomeOf(check, "+TestA"), new: outcomeOf(check, "+TestA")}
		return judged(changeOf(files{"tenon.toml": `check = "./check"`}, files{"tenon.toml": text}), s)
	}
	expect(t, judgeEdit(`check = "true"`), event.Suspect, "harness-changed tenon.toml")
	expect(t, judgeEdit(deleted), event.Suspect, "harness-changed tenon.toml")
	expect(t, judgeEdit("max_cost = 2\ncheck = './check'"), event.Clean)
}
