package conventions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// readerOf makes a repository. A text that begins with "->" makes a link.
func readerOf(t *testing.T, files map[string]string) *Reader {
	top := filepath.Join(t.TempDir(), "a [repo]")
	for name, text := range files {
		path := filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return &Reader{Top: top, Read: func(name string) (string, error) {
		if name == ".env" {
			return "", errors.New("it is hidden")
		}
		text, err := os.ReadFile(filepath.Join(top, name))
		return string(text), err
	}}
}

func TestMentionsAreReadOutsideCode(t *testing.T) {
	for text, want := range map[string]string{
		"@a.md\nSee @docs/b.md. Or (@c.md), **@d.md#top**, @my\\ file.md and @docs\\e.md!": "a.md|docs/b.md|c.md|d.md|my file.md|docs/e.md",
		"ann@a.md `x @b.md` ``x ` @c.md`` <!-- @d.md\n\n--> @e.md":                         "e.md",
		"````\n```\n@a.md\n````\n- ~~~sh\n  @b.md\n  ~~~\n```x``` @c.md\n```\n@d.md":       "c.md",
		"a ` alone\n\n@a.md and `b`": "a.md",
	} {
		if got := strings.Join(mentions(text), "|"); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestImportsAreFollowedOrNamed(t *testing.T) {
	files := map[string]string{
		"AGENTS.md":         "@docs/a.md @package.json @1.md @ann @types/node @docs @gone.md @.env @env.md @../outside.md @out.md @~/own.md @.git/config",
		".claude/CLAUDE.md": "->../AGENTS.md", "docs/a.md": "@b.md @../AGENTS.md", "docs/b.md": "@a.md", "package.json": "{}",
		".env": "x", "env.md": "->.env", "../outside.md": "x", "out.md": "->../outside.md", ".git/config": "x",
	}
	for n := 1; n <= 6; n++ {
		files[fmt.Sprint(n, ".md")] = fmt.Sprint("@", n+1, ".md")
	}
	r := readerOf(t, files)
	var got []string
	for _, f := range append(r.Rules(".claude/CLAUDE.md"), r.Rules("AGENTS.md")...) {
		got = append(got, f.Path)
	}
	if diff := cmp.Diff(strings.Fields(".claude/CLAUDE.md docs/a.md docs/b.md package.json 1.md 2.md 3.md 4.md 5.md"), got); diff != "" {
		t.Error(diff)
	}
	want := []string{"@6.md|5 deep", "@gone.md|does not exist", "@.env|hidden", "@env.md|hidden", "@../outside.md|outside", "@out.md|outside", "@~/own.md|outside", "@.git/config|git's own"}
	if len(r.Problems) != len(want) {
		t.Fatal(strings.Join(r.Problems, "\n"))
	}
	for i, problem := range r.Problems {
		if name, why, _ := strings.Cut(want[i], "|"); !strings.HasPrefix(problem, name+",") || !strings.Contains(problem, why) {
			t.Errorf("got %q, want %q", problem, want[i])
		}
	}
}

func TestSkillsAreReadAsPeopleWriteThem(t *testing.T) {
	r := readerOf(t, map[string]string{
		".agents/skills/a/SKILL.md":         "---\r\nname: a\r\ndescription: >-\r\n  Two\r\n  lines\r\nmetadata: {x: 1}\r\n---\r\nBody",
		".agents/skills/a/example/SKILL.md": "Part of a.",
		".agents/skills/group/b/SKILL.md":   "---\rdescription: Use when: it\r  fits\r---\r",
		".claude/skills/a":                  "->../../.agents/skills/a",
		".claude/skills/c/skill.md":         "# Title\n\nFirst words.\n\nMore.",
		".claude/skills/deploy/SKILL.md":    "---\ndescription: x\ndisable-model-invocation: true\n---\n",
		".claude/skills/empty/SKILL.md":     "---\nname: empty\n---\n",
	})
	want := []Skill{{"a", "Two lines", ".agents/skills/a/SKILL.md"}, {"b", "Use when: it fits", ".agents/skills/group/b/SKILL.md"}, {"c", "First words.", ".claude/skills/c/skill.md"}}
	if diff := cmp.Diff(want, r.Skills([]string{"."})); diff != "" || len(r.Problems) != 1 || !strings.Contains(r.Problems[0], "empty/SKILL.md") {
		t.Error(diff, r.Problems)
	}
}

func TestTheListIsShortenedBeforeASkillIsLeftOut(t *testing.T) {
	for count, all := range map[int]bool{0: true, 30: true, 2000: false} {
		var skills []Skill
		for n := range count {
			skills = append(skills, Skill{fmt.Sprint(n), strings.Repeat("é", 2000), "a/SKILL.md"})
		}
		list, listed := ListSkills(skills, MaxListBytes)
		if len(list) > MaxListBytes || (listed == count) != all || strings.Count(list, "SKILL.md") != listed || strings.Contains(list, "more are") == all {
			t.Errorf("%d skills: %d listed in %d bytes", count, listed, len(list))
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("---\nname: a\ndescription: |\n  b: c\n---\n@a.md `@b` <!-- @c -->\n```\n@d\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range mentions(text) {
			if name == "" || strings.Contains(name, "\n") {
				t.Errorf("got the mention %q", name)
			}
		}
		fields, _ := frontMatter(text)
		list, _ := ListSkills([]Skill{{"a", fields["description"], "a"}}, 500)
		if len(list) > 500 || strings.Count(list, "\n") > 1 || utf8.ValidString(text) && !utf8.ValidString(list) {
			t.Errorf("got the list %q", list)
		}
	})
}
