package subject

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// historyOf reads lines of "subject|file file".
func historyOf(lines ...string) (history []Commit) {
	for _, line := range lines {
		text, files, _ := strings.Cut(line, "|")
		history = append(history, Commit{text, strings.Fields(files)})
	}
	return history
}

var histories = map[string][]Commit{
	"none":     nil,
	"plain":    historyOf("Add a cart (#4)|a", "Merge branch 'x'", "Round prices|a", "fix: one stray|a", "Drop the cache|a"),
	"lower":    historyOf("add a cart.|a", "round prices.|a", "drop the cache.|a"),
	"angular":  historyOf("feat(basket): add items|cart/cart.go", "fix(basket): round|cart/cart.go", "chore: tidy|Makefile", "fix(api): time out|web/api.go"),
	"go":       historyOf("net/http: add x|net/http/a.go", "os: drop y|os/b.go", "cmd/go: mend z|cmd/go/c.go"),
	"areas":    historyOf("unix: Add x|src/u.c", "win: Drop y|src/w.c", "docs: Say z|README"),
	"brackets": historyOf("[Parser] Add x|src/parse.c", "[Parser] Drop y|src/parse.c", "[CLI] Say z|main.c"),
	"tickets":  historyOf("SHOP-12: Add x|cart/cart.go", "SHOP-13: Drop y|cart/cart.go", "SHOP-14: Say z|cart/cart.go"),
	"switched": historyOf("fix: a|a", "feat: b|a", "fix: c|a", "fix: d|a", "Old e|a", "Old f|a", "Old g|a", "Old h|a", "Old i|a"),
}

func TestASubjectFollowsTheHistory(t *testing.T) {
	for _, c := range []struct{ history, title, proposed, files, want string }{
		{"none", "fix the total.", "", "a", "fix the total."},
		{"none", "It is broken", "fix: round each line", "a", "Round each line"},
		{"plain", "fix the total.", "", "a", "Fix the total"},
		{"plain", "CI: also test arm", "", "a", "CI: also test arm"},
		{"plain", "x", "`fix: a crash on start`", "a", "Fix a crash on start"},
		{"plain", "parseURL drops ports", "", "a", "parseURL drops ports"},
		{"lower", "Fix the total", "", "a", "fix the total."},
		{"angular", "The total is wrong", "", "cart/cart.go cart/cart_test.go", "fix(basket): the total is wrong"},
		{"angular", "x", "feat(made-up): Take coupons", "cart/cart.go", "feat(basket): take coupons"},
		{"angular", "Add a page", "", "new/page.go", "feat: add a page"},
		{"angular", "Explain coupons", "", "README.md", "docs: explain coupons"},
		{"angular", "CI: also test arm", "", "x.yml", "CI: also test arm"},
		{"angular", "feat(api)!: drop v1", "", "cart/cart.go", "feat(api)!: drop v1"},
		{"angular", "feat(api)!: drop v1", "fix: Remove the v1 routes", "cart/cart.go", "feat(api)!: drop v1"},
		{"angular", "Drop v1", "feat!: Remove the v1 routes", "web/api.go", "feat(api)!: remove the v1 routes"},
		{"go", "Accept HTTP dates", "", "net/mail/a.go net/mail/a_test.go", "net/mail: accept HTTP dates"},
		{"areas", "x", "fix: close the pipe", "src/w.c", "win: Close the pipe"},
		{"brackets", "take tabs", "", "src/parse.c", "[Parser] Take tabs"},
		{"tickets", "take tabs", "", "cart/cart.go", "Take tabs"},
		{"tickets", "SHOP-15: Tabs are refused", "fix: Take tabs", "cart/cart.go", "SHOP-15: Tabs are refused"},
		{"switched", "Add x", "", "a", "feat: add x"},
		{"plain", "Round each line of the cart. It is off by a cent whenever there are three or more lines.", "", "a", "Round each line of the cart"},
		{"plain", strings.Repeat("wörd ", 20), "", "a", "Wörd" + strings.Repeat(" wörd", 12) + "..."},
	} {
		got := Learn(histories[c.history]).Write(Change{Title: c.title, Proposed: c.proposed, Files: strings.Fields(c.files)})
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func FuzzASubjectIsOneShortLine(f *testing.F) {
	f.Add("fix(a): b", "Title\nmore", "[x] y", "a/b.go")
	f.Fuzz(func(t *testing.T, past, title, proposed, file string) {
		commit := Commit{past, []string{file}}
		got := Learn([]Commit{commit, commit, commit}).Write(Change{Title: title, Proposed: proposed, Files: []string{file}})
		if utf8.RuneCountInString(got) > Longest || strings.ContainsAny(got, "\r\n\x00") {
			t.Errorf("got %q", got)
		}
	})
}
