package cli

import (
	"fmt"
	"regexp"
	"strings"
)

// term is a word that tenon uses in a sense of its own. The pattern matches its forms in a text.
type term struct{ word, pattern, meaning string }

func terms() []term {
	return []term{
		{"run", `\bRUN\b|\bruns\b|\ba run\b`, "one task, worked by a model from start to end"},
		{"receipt", `receipt`, "a run's result: whether to trust it, what it cost, what to do next"},
		{"proof", `proof|\bproved`, "tenon's own run of the tests, on the old code and on the new"},
		{"proven", `\bproven`, "a test fails without the change and passes with it"},
		{"partial", `\bpartial`, "like proven, but some changed function has no test"},
		{"clean", `\bclean\b`, "weaker: no test broke, but none shows that the change works"},
		{"finding", `finding`, "something that a proof noticed, such as a test that was removed"},
		{"land", `\bland`, "commit a change on your branch, or open a pull request for it"},
		{"blueprint", `blueprint`, "the recipe that a run follows; the default is work, test, review"},
		{"stage", `\bstage`, "one part of a run's recipe, such as the work or the review"},
		{"author", `\bauthor`, "the model that makes the change"},
		{"sandbox", `sandbox`, "the limits on what a model's commands can change and reach"},
		{"worktree", `worktree`, "a second checkout, so that your own files stay as they are"},
		{"loop", `\bloop`, "many tasks from a list, worked side by side"},
		{"lane", `\blane`, "one task of a loop"},
		{"journal", `journal`, "tenon's record of every run"},
	}
}

// glossaryOf explains the terms that a page of help uses. It is empty if there are none.
func glossaryOf(help string) string {
	var lines []string
	for _, t := range terms() {
		if regexp.MustCompile(t.pattern).MatchString(help) {
			lines = append(lines, fmt.Sprintf("  %-10s %s\n", t.word, t.meaning))
		}
	}
	if lines == nil {
		return ""
	}
	return "\nWords:\n" + strings.Join(lines, "")
}
