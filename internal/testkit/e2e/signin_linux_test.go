package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// renewingCLI stands in for Claude Code. It renews the sign-in as that does, by replacing the file, and answers once
// it has been given a later one. Its answer holds that sign-in, and what it has of the user's secret variables.
const renewingCLI = `#!/bin/sh
[ "$1" = --version ] && exec echo "2.1.358 (Claude Code)"
cat >/dev/null
cd "$CLAUDE_CONFIG_DIR"
echo '{"type":"system","subtype":"init","session_id":"0cb916db-26aa-40f2-86b5-1ba81b225fd2","model":"claude-sonnet-5"}'
sed s/first/second/ .credentials.json >next && mv next .credentials.json
until grep -q third .credentials.json; do sleep 0.05; done
sleep 0.2
echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$(grep -o 'third[a-z0-9-]*' .credentials.json) <${DATABASE_URL:+database}${NPM_TOKEN:+npm}>"'"}'
`

func TestASignInThatEitherSideRenewsStaysValidForBoth(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		const first = `{"claudeAiOauth":{"refreshToken":"first-madeup-0123456789"}}`
		r := c.newRepo(t, nil)
		cli := r.outside("bin/claude", renewingCLI)
		r.must(os.Chmod(cli, 0o755))
		r.env = append(r.env, "PATH="+filepath.Dir(cli)+":/usr/bin:/bin", "DATABASE_URL=postgres://app:madeup-db@db.test/app", "NPM_TOKEN=madeup-npm")
		users := r.outside(".claude/.credentials.json", first)

		run := r.command("ask", "Who is signed in?", "--agent", "claude", "--allow-env", "NPM_TOKEN").start()
		r.eventually("the user has the run's renewal", func() bool { return strings.Contains(r.read(users), "second") })
		r.must(os.Rename(r.outside(".claude/next", strings.Replace(first, "first", "third", 1)), users))
		lacks(t, run.exits(0).says("[secret] <npm>").all(), "madeup")
		contains(t, r.read(users), "third")
	})
}
