package engine

import (
	"strings"
	"testing"
)

var reviewOptions = []string{"fix", "fix-docs", "re_plan", done}

func TestParseChoice(t *testing.T) {
	for reply, want := range map[string]string{
		"fix":                          "fix",
		" **`FIX`**. \r\n\n":           "fix",
		"“done”!":                      done,
		"fix\nOn reflection:\nre_plan": "re_plan",
		"DONE\nNo need to fix it.":     done,
		"not done: fix":                "fix",
		"Next comes fix-docs, I think": "fix-docs",
		"Re_Plan it, then re_plan it":  "re_plan",
		"We are DONE here":             "",
		"Not DONE, so fix":             "",
		"fix or re_plan":               "",
		"prefix, fixes and re_plans":   "",
		" \n":                          "",
	} {
		got := ""
		if i := parseChoice(reply, reviewOptions, true); i >= 0 {
			got = reviewOptions[i]
		}
		if got != want {
			t.Errorf("%q picks %q, want %q", reply, got, want)
		}
	}
}

func TestDoneIsAPlainWordWhereItIsNoOption(t *testing.T) {
	if got := parseChoice("DONE, so on to docs", []string{"fix", "docs"}, false); got != 1 {
		t.Errorf("got %d", got)
	}
}

func FuzzParseChoice(f *testing.F) {
	f.Add("not done: fix")
	f.Add("**Done.**\nre_plan")
	f.Fuzz(func(t *testing.T, text string) {
		prose := "so " + strings.ReplaceAll(text, "\n", " ") + " then"
		if parseChoice(prose, reviewOptions, true) == len(reviewOptions)-1 {
			t.Errorf("the prose %q ends the run", prose)
		}
		for want, option := range reviewOptions {
			if got := parseChoice(text+"\n"+option, reviewOptions, true); got != want {
				t.Errorf("a last line of %s after %q picks %d", option, text, got)
			}
		}
	})
}
