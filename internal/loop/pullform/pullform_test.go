package pullform

import (
	"path"
	"slices"
	"strings"
	"testing"
)

var answers = Answers{Why: "WHY", Proof: "PROOF", Left: "LEFT", Closes: "CLOSES"}

func TestEachAnswerGoesUnderItsHeading(t *testing.T) {
	const boxes = "|_tenon has ticked no box; those are for a person._"
	// In what is wanted, | stands for a blank line.
	for template, want := range map[string]string{
		"":                     "WHY|## Proof|PROOF|## Left|LEFT|CLOSES",
		"<!-- never closed\n#": "WHY|## Proof|PROOF|## Left|LEFT|CLOSES",
		"## Description\r\n<!-- Say\r\nwhat -->\r\nSay what it does.\r\n\r\nFixes #123\r\n## Type of change\r\n- [x] Bug fix\r\n" +
			"## How has this been tested?\r\n- [ ] By hand\r\n## Related issues\r\n## Notes\r\nBy submitting this, I agree.": "## Description|WHY|## Type of change|- [ ] Bug fix|" +
			"## How has this been tested?|PROOF|- [ ] By hand|## Related issues|CLOSES|## Notes|LEFT|By submitting this, I agree." + boxes,
		"Motivation\n---\n*\n\n**Test plan**\n\n**Release notes**\n```note\n# Testing": "Motivation\n---|WHY|**Test plan**|PROOF|**Release notes**|```note\n# Testing\n```|## Left|LEFT|CLOSES",
		"# What\n# Why":              "# What|WHY|# Why|See the description.|## Proof|PROOF|## Left|LEFT|CLOSES",
		"Link it, as in closes #12.": "WHY|Link it, as in closes \u200b#12.|## Proof|PROOF|## Left|LEFT|CLOSES",
	} {
		if got := strings.ReplaceAll(Fill(template, answers), "\n\n", "|"); got != want {
			t.Errorf("%q:\n got %q\nwant %q", template, got, want)
		}
	}
}

func TestATemplateIsFoundInItsUsualPlaces(t *testing.T) {
	const folder = ".github/PULL_REQUEST_TEMPLATE"
	for files, want := range map[string]string{
		"README.md src/pull_request_template.md":                         "",
		"docs/pull_request_template.md .github/PULL_REQUEST_TEMPLATE.md": ".github/PULL_REQUEST_TEMPLATE.md",
		"PULL_REQUEST_TEMPLATE":                                          "PULL_REQUEST_TEMPLATE",
		folder + " " + folder + "/any.md":                                folder + "/any.md",
		folder + " " + folder + "/feature.md " + folder + "/bugfix.md":   folder + "/bugfix.md",
		folder + " " + folder + "/release.md " + folder + "/vendor.md":   "",
	} {
		list := func(folders ...string) (found []string, _ error) {
			for _, in := range folders {
				found = append(found, slices.DeleteFunc(strings.Fields(files), func(file string) bool { return path.Dir(file) != in })...)
			}
			return found, nil
		}
		if got, err := Find(list, true); got != want || err != nil {
			t.Errorf("%s: got %q, %v", files, got, err)
		}
	}
}

func FuzzNoAnswerIsLost(f *testing.F) {
	f.Add("## Test\n```\n<!-- x -->\n- [x] y\nWhy\n===")
	f.Fuzz(func(t *testing.T, template string) {
		got := Fill(template, answers)
		for _, answer := range []string{"WHY", "PROOF", "LEFT", "CLOSES"} {
			if strings.Count(got, answer) == 0 {
				t.Errorf("%s is not in %q", answer, got)
			}
		}
	})
}
