package conventions

import (
	"strings"
	"testing"
)

func TestASkillForPeopleIsNotListedWhateverElseIsWrong(t *testing.T) {
	for value, listed := range map[string]bool{
		"true # manual": false, `"true" # a: b`: false, "True\n# manual": false, "yes": false, "true\nstray words": false, "\n  true": false,
		"false # true": true,
	} {
		for _, description := range []string{"Deploy: now", "Deploy", `"Deploy`} {
			text := "---\ndescription: " + description + "\ndisable-model-invocation: " + value + "\n---\n"
			r := readerOf(t, map[string]string{".agents/skills/a/SKILL.md": text})
			if got := r.Skills([]string{"."}); (len(got) == 1) != listed {
				t.Errorf("%q: got %v", text, got)
			}
		}
	}
}

func TestADescriptionStaysWholeInFrontMatterThatIsNotYAML(t *testing.T) {
	for written, want := range map[string]string{
		`Use when: x, "quotes"`:     `Use when: x, "quotes"`,
		`"Fast" builds: the users'`: `"Fast" builds: the users'`,
		`--force: see #4`:           `--force: see #4`,
		`[beta]`:                    `[beta]`,
		`"Quoted: all" # remark`:    `Quoted: all`,
		">-\n  Two: of\n  them":     "Two: of them",
		"|\n\tAfter a tab":          "After a tab",
	} {
		fields, _ := frontMatter("---\nhint: a: b\ndescription: " + written + "\n# remark\nname: a # remark\n---\n")
		if fields["description"] != want || fields["name"] != "a" {
			t.Errorf("%q: got %q", written, fields)
		}
	}
}

func TestAShadowedSkillIsNamedUnlessItIsACopy(t *testing.T) {
	r := readerOf(t, map[string]string{
		".agents/skills/a/SKILL.md": "One.", ".claude/skills/a/SKILL.md": "Another.",
		".agents/skills/b/SKILL.md": "Same.", ".claude/skills/b/SKILL.md": "Same.",
		".agents/skills/c/SKILL.md": "---\ndisable-model-invocation: true\n---\nDeploy.", ".claude/skills/c/SKILL.md": "Deploy.",
	})
	skills := r.Skills([]string{"."})
	if len(skills) != 2 || skills[0].Description != "One." || len(r.Problems) != 2 ||
		!strings.HasPrefix(r.Problems[0], ".claude/skills/a/SKILL.md is not given to the model: .agents/skills/a/SKILL.md") {
		t.Error(skills, r.Problems)
	}
}
