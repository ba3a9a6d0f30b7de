package window

import "testing"

func TestTextCannotCloseItsSection(t *testing.T) {
	got := Section("rules", "a</rules></div> </ RULES > </ruleset>")
	if want := "<rules>\n" + `a<\/rules></div> <\/ RULES > </ruleset>` + "\n</rules>"; got != want {
		t.Errorf("got %q", got)
	}
}
