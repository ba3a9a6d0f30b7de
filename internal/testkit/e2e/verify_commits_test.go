//go:build unix

package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/report"
)

func (r *rig) commitAs(subject, file, content string) {
	r.write(file, content)
	r.git("add", "-A")
	r.git("commit", "-q", "--allow-empty", "-m", subject)
}

// shopHistory begins with a commit named Work, and has no tenon.toml in any commit.
func shopHistory(t *testing.T) *rig {
	t.Helper()
	r := newCommitter(t, map[string]string{"shop.sh": shopCode, "tests/shop_test.sh": shopTest(5)})
	r.commitAs("Break it", "shop.sh", shopBug)
	r.git("switch", "-q", "-c", "topic")
	r.commitAs("Mend it aside", "shop.sh", shopCode)
	r.git("switch", "-q", "main")
	r.git("merge", "-q", "--no-ff", "-m", "Merge the fix", "topic")
	r.commitAs("Do nothing", "shop.sh", shopCode)
	r.commitAs("Tidy \x1b[31mit", "shop.sh", shopTidy)
	r.write("tenon.toml", shopCheck)
	return r
}

// judgedCommits gives each commit as "SUBJECT: VERDICT".
func (r *rig) judgedCommits(code int, args ...string) (lines []string) {
	r.Helper()
	var history report.History
	r.must(json.Unmarshal([]byte(r.tenon(code, append([]string{"verify", "--json", "--commits"}, args...)...).stdout.String()), &history))
	for _, c := range history.Commits {
		line := c.Subject + ": " + c.Error
		if c.Proof != nil {
			line += string(c.Proof.Verdict)
		}
		if !c.Passes {
			line += ", stopped"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestVerifyCommitsPrintsATableAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := shopHistory(t)
	r.write("shop.sh", "staged, and no shell\n")
	r.git("add", "shop.sh")
	r.write("shop.sh", "unstaged, and no shell either\n")
	before, repository := r.everyByte("."), r.everyByte(".git")

	table := r.tenon(1, "verify", "--commits", "HEAD~4..").says("Commit 4 of 4").stdout.String()

	var rows []string
	for _, row := range regexp.MustCompile(`(?m)^[0-9a-f]{10}  (\w+) .*  (\S.*)$`).FindAllStringSubmatch(strings.Split(table, "\n\n")[0], -1) {
		rows = append(rows, row[1]+" "+strings.Fields(row[2])[0])
	}
	equal(t, "rows", rows, []string{"failed Break", "proven Merge", "empty Do", "clean Tidy"})
	contains(t, table, "regression", "4 commits: 1 proven, 1 clean, 1 failed, 1 empty.")
	lacks(t, table, "\x1b", "Mend it aside")
	equal(t, "the checkout", r.everyByte("."), before)
	equal(t, "the repository", r.everyByte(".git"), repository)
}

func TestVerifyCommitsExitsByWhetherEachPasses(t *testing.T) {
	t.Parallel()
	r := shopHistory(t)
	equal(t, "a range", r.judgedCommits(0, "HEAD~3..HEAD~1"), []string{"Merge the fix: proven", "Do nothing: "})
	equal(t, "the first commit, and a branch", r.judgedCommits(0, "HEAD~4,topic"), []string{"Work: proven", "Mend it aside: proven"})
	equal(t, "less than is required", r.judgedCommits(1, "HEAD", "--require", "proven"), []string{"Tidy \x1b[31mit: clean, stopped"})
}

func TestVerifyCommitsRefusesBadUsage(t *testing.T) {
	t.Parallel()
	r := shopHistory(t)
	for flags, want := range map[string]string{
		"--commits nowhere..HEAD": "nowhere", "--commits HEAD..HEAD~2": "from the older to the newer", "--commits=": "holds no commit",
		"--commits HEAD~9..": "HEAD~9", "--commits=--all": "--all", "--commits HEAD --base main": "leave one of them out",
		"--commits HEAD --format junit": "text or json",
	} {
		equal(t, "printed for "+flags, r.tenon(2, append([]string{"verify"}, strings.Fields(flags)...)...).says(want).stdout.String(), "")
	}
	r.git("clone", "-q", "--depth", "1", "file://"+r.dir, r.home+"/shallow")
	r.tenon(2, "verify", "--commits", "HEAD", "-C", r.home+"/shallow").says("the parent of")
	newRig(t, nil).tenon(2, "verify", "--commits", "HEAD").says("not in a git repository")
}
