//go:build unix

package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	fixByShell  = "sed -i.bak 's/a - b/a + b/' cart.go && rm cart.go.bak"
	cliApproval = "It is right.\n\n```json\n{\"verdict\": \"approve\", \"summary\": \"Adds now.\"}\n```"
)

// driven is a rig whose user has one real agent CLI, and no API key.
type driven struct {
	*rig
	cli    agenttest.CLI
	server *mt.Server
	// author and judge play the two models, and may be swapped while the server runs.
	author, judge atomic.Pointer[mt.Script]
}

func newDriven(t *testing.T, cli agenttest.CLI, turns ...mt.Turn) *driven {
	t.Helper()
	d := &driven{rig: newRepo(t, cart), cli: cli}
	d.play(mt.Sequence(turns...))
	d.review(func(*mt.Request) mt.Turn { return mt.Say(cliApproval) })
	var err error
	d.server, err = mt.Start(agenttest.WithSideRequests(func(r *mt.Request) mt.Turn {
		if isReview(r) || isCLIReview(r) {
			return (*d.judge.Load())(r)
		}
		return (*d.author.Load())(r)
	}), mt.Options{})
	d.must(err)
	t.Cleanup(d.server.Close)
	d.env = append(d.env, cli.Settle(t, d.home, d.server.URL())...)
	return d
}

func isCLIReview(r *mt.Request) bool {
	return strings.Contains(r.Text(), "with fresh eyes, in a read-only copy")
}

func (d *driven) play(script mt.Script)   { d.author.Store(&script) }
func (d *driven) review(script mt.Script) { d.judge.Store(&script) }

func (d *driven) args(more ...string) []string {
	return append([]string{"run", "--task", "Make TestTotal pass", "--agent", d.cli.Name}, more...)
}

func (d *driven) run(code int, more ...string) *process {
	d.Helper()
	return d.tenon(code, d.args(more...)...)
}

func (d *driven) requests(reviews bool) []*mt.Request {
	return slices.DeleteFunc(d.server.Requests(), func(r *mt.Request) bool { return len(r.Tools) == 0 || (isReview(r) || isCLIReview(r)) != reviews })
}

func (d *driven) lastRequest() *mt.Request {
	all := d.requests(false)
	return all[len(all)-1]
}

// endings says how each invocation ended, as OUTCOME or OUTCOME:CAUSE.
func (d *driven) endings() (all []string) {
	for _, e := range bodies[*event.AgentEnded](d.events()) {
		all = append(all, strings.TrimSuffix(fmt.Sprint(e.Outcome, ":", e.Cause), ":"))
	}
	return all
}

// usageIsTheServers holds the receipt to every token that the server reported.
func (d *driven) usageIsTheServers() event.Receipt {
	d.Helper()
	receipt := d.receipt()
	equal(d, "usage", receipt.Usage, d.server.Usage())
	equal(d, "usage is incomplete", receipt.UsageIncomplete, false)
	return receipt
}

// stubborn is a command whose children leave its session, clear their environment and ignore SIGTERM.
// They can be told from any other process by the word in their arguments.
func stubborn() (command, word string) {
	word = "stubborn" + strings.ToLower(rand.Text()[:10])
	child := fmt.Sprintf(`perl -MPOSIX -e 'fork and exit; setsid; $SIG{TERM} = $SIG{HUP} = "IGNORE"; sleep 900' %s`, word)
	return fmt.Sprintf(`%s >/dev/null 2>&1; env -i PATH="$PATH" %[1]s >/dev/null 2>&1; touch started; perl -e 'sleep 900' %s`, child, word), word
}

// living lists the processes that have the word in their arguments or their environment.
func living(word string) string {
	out, _ := exec.Command("ps", "axeww", "-o", "pid=", "-o", "command=").Output()
	var found []string
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, word) {
			found = append(found, line[:min(len(line), 200)])
		}
	}
	return strings.Join(found, "\n")
}

// leftNothing checks that within five seconds nothing lives that has the word or the rig's home, and that only the script's files are new.
func (d *driven) leftNothing(word string) {
	d.Helper()
	for deadline := time.Now().Add(5 * time.Second); living(word)+living(d.home) != ""; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.Fatalf("five seconds later these live:\n%s\n%s", living(word), living(d.home))
		}
	}
	entries, err := os.ReadDir(d.dir)
	d.must(err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	equal(d, "the checkout", names, []string{".git", "cart.go", "cart_test.go", "go.mod", "started"})
}

// onePixel is a PNG image.
const onePixel = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x00\x00\x00\x00:~\x9bU\x00\x00\x00\nIDATx\x9cc`\x00\x00\x00\x02\x00\x01H\xaf\xa4q\x00\x00\x00\x00IEND\xaeB`\x82"

// onlyGit returns a PATH with no other program on it.
func onlyGit(r *rig) string {
	git, err := exec.LookPath("git")
	dir := r.TempDir()
	r.must(errors.Join(err, os.Symlink(git, filepath.Join(dir, "git"))))
	return dir
}

// tunnelling is a proxy that leads every host name to the server.
func tunnelling(server *mt.Server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			server.ServeHTTP(w, r)
			return
		}
		to, err := net.Dial("tcp", strings.TrimPrefix(server.URL(), "http://"))
		from, _, hijackErr := http.NewResponseController(w).Hijack()
		if err == nil && hijackErr == nil {
			defer to.Close()
			_, _ = io.WriteString(from, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(from, to); from.Close() }()
			_, _ = io.Copy(to, from)
		}
	}
}
