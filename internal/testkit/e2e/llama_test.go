//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

const (
	toolsTemplate = "testdata/tools.jinja"
	// smallModelTokens ends the runs that would go on for hundreds of turns.
	smallModelTokens = 28_000
)

var smallModelServers = []struct {
	name     string
	window   int
	template string
}{
	{"8192 without tools", 8192, ""},
	{"8192", 8192, toolsTemplate},
	{"4096", 4096, toolsTemplate},
	{"3072", 3072, toolsTemplate},
}

var smallModelTasks = []struct {
	name string
	args []string
	// committed and uncommitted are laid over the files of cart.
	committed, uncommitted map[string]string
}{
	{name: "question", args: []string{"ask", "What does cart.go do?"}},
	{name: "new file", args: []string{"run", "Write notes.txt with a greeting.", "--effort", "low"}},
	{name: "not English", args: []string{"run", "Répare Total dans cart.go. 合計を直して。"}, committed: map[string]string{"AGENTS.md": "Réponds en français. 🛒\n"}},
	{name: "long file", args: []string{"run", "Read cart.go, and then fix Total."}, committed: map[string]string{"cart.go": cart["cart.go"] + priceList(40)}},
	{
		name: "review", args: []string{"run", "Total must add.", "--blueprint", "critic"},
		uncommitted: map[string]string{"cart.go": strings.Replace(cart["cart.go"], "a - b", "a + b", 1)},
	},
}

// priceList is code with many digits, which take more tokens than their length suggests.
func priceList(items int) string {
	var list strings.Builder
	for i := range items {
		fmt.Fprintf(&list, "\nconst price%d = %d\n", i, 100_003*(i+7))
	}
	return list.String()
}

// TestASmallRealModel tests the wire and what tenon makes of bad output. The model is far too small to solve a task.
func TestASmallRealModel(t *testing.T) {
	seed := 0
	for _, server := range smallModelServers {
		firstSeed := seed
		seed += len(smallModelTasks)
		t.Run(server.name, func(t *testing.T) {
			address := startLlama(t, server.window, server.template)
			for i, task := range smallModelTasks {
				t.Run(task.name, func(t *testing.T) {
					files := maps.Clone(cart)
					maps.Copy(files, task.committed)
					run := smallRun{rig: newRepo(t, files), wire: tap(t, address, firstSeed+i)}
					for name, content := range task.uncommitted {
						run.write(name, content)
					}
					run.configureServer(server.window)
					run.drive(task.args)
					run.checkTheWire()
					run.checkTheReason()
				})
			}
		})
	}
}

// smallRun is one run against the small model, with what tenon and the server each say of it.
type smallRun struct {
	*rig
	wire    *wiretap
	journal []event.Event
	ended   event.Receipt
}

// configureServer gives the window in every other run. In the rest, tenon has only the address.
func (r *smallRun) configureServer(window int) {
	table := fmt.Sprintf("[providers.local]\nkind = 'chat'\nbase_url = '%s/v1'\n", r.wire.address)
	if r.wire.seed%2 == 1 {
		table += fmt.Sprintf("context_window = %d\n", window)
	}
	r.configure(table)
}

func (r *smallRun) drive(args []string) {
	// Nobody knows what commands the model will write, so they get no network and little time.
	r.env = append(r.env, "TENON_NETWORK=off", "TENON_COMMAND_TIMEOUT=20s", "TENON_MAX_TOKENS="+strconv.Itoa(smallModelTokens))
	p := r.command(args...)
	_ = p.startFor(15 * time.Minute).Wait() // the exit code is checked below
	if !p.ProcessState.Exited() {
		r.Fatalf("the run hung:\n%s", tailOf(p.all()))
	}
	r.journal = r.events()
	r.ended = r.receipt()
	r.Cleanup(func() {
		if r.Failed() {
			r.Log(tailOf(p.all()))
		}
	})
	r.Logf("%d requests, %d calls, %d compactions; %s %s: %s", r.wire.requests, len(bodies[*event.ToolStarted](r.journal)),
		len(bodies[*event.ContextCompacted](r.journal)), r.ended.Status, r.ended.Cause, r.ended.Reason)
	equal(r, "exit code", p.ProcessState.ExitCode(), map[event.Status]int{event.Succeeded: 0, event.Failed: 1}[r.ended.Status])
}

func (r *smallRun) checkTheWire() {
	r.wire.mu.Lock()
	defer r.wire.mu.Unlock()
	equal(r, "the server's errors", r.wire.errors, nil)
	equal(r, "failed requests", bodies[*event.ModelFailed](r.journal), nil)
	equal(r, "usage", r.ended.Usage, r.wire.usage)
	replies := bodies[*event.ModelReplied](r.journal)
	if len(replies) == 0 || len(replies) != len(r.wire.finishes) {
		r.Fatalf("the journal has %d replies, and the server finished %d", len(replies), len(r.wire.finishes))
	}
	for i, reply := range replies {
		equal(r, fmt.Sprintf("whether reply %d was cut off", i), reply.Stop == event.CutOff, r.wire.finishes[i] == "length")
	}
}

// checkTheReason holds the receipt against the journal and the files.
func (r *smallRun) checkTheReason() {
	r.git("add", "-A")
	changed := strings.FieldsFunc(r.git("diff", "--cached", "--name-only", "--no-renames", "-z"), func(c rune) bool { return c == 0 })
	equal(r, "changed files", strings.Join(r.ended.Files, "\n"), strings.Join(changed, "\n"))
	isTrue := map[event.Cause]func() bool{
		"":                   r.didSucceed,
		event.CauseGaveUp:    r.didGiveUp,
		event.CauseUnchanged: func() bool { return len(changed) == 0 },
		event.CauseTokens:    r.didUseItsTokens,
		event.CauseStuck:     r.didRepeatItself,
		event.CauseProof:     r.didFailItsProof,
		event.CauseReview:    r.didFailItsReview,
		event.CauseCap:       func() bool { return len(r.lastReplies(r.countInReason("turns"))) > 0 },
		event.CauseError:     r.didGiveNothingUsable,
	}[r.ended.Cause]
	if isTrue == nil || !isTrue() {
		r.Errorf("the journal does not bear out the end: %s, %s: %s", r.ended.Status, r.ended.Cause, r.ended.Reason)
	}
}

// lastReplies returns the newest n replies that are not summaries, or nil if there are fewer.
func (r *smallRun) lastReplies(n int) []*event.ModelReplied {
	replies := slices.DeleteFunc(bodies[*event.ModelReplied](r.journal), func(m *event.ModelReplied) bool { return m.Purpose == event.ForSummary })
	if n > len(replies) {
		return nil
	}
	return replies[len(replies)-n:]
}

// countInReason returns the number that comes before these words in the reason, or 0.
func (r *smallRun) countInReason(words string) int {
	match := regexp.MustCompile(`(\d+) ` + words).FindStringSubmatch(r.ended.Reason)
	if match == nil {
		return 0
	}
	count, _ := strconv.Atoi(match[1]) // it is all digits
	return count
}

func (r *smallRun) didSucceed() bool {
	last := r.lastReplies(1)[0]
	if len(r.ended.Files) > 0 {
		return r.ended.Status == event.Succeeded && !r.didFailItsProof() && r.ended.Review != nil && r.ended.Review.Verdict == event.Approve
	}
	answer := strings.TrimSpace(last.Message.Text())
	return r.ended.Status == event.Succeeded && r.ended.Blueprint == "ask" && last.Stop == event.Finished && answer != "" && answer == strings.TrimSpace(r.ended.Summary)
}

func (r *smallRun) didGiveUp() bool {
	return slices.ContainsFunc(r.lastReplies(1)[0].Message.Calls(), func(call event.Call) bool {
		var args struct{ Reason string }
		return call.Name == "give_up" && json.Unmarshal(call.Args, &args) == nil && strings.Contains(r.ended.Reason, strings.TrimSpace(args.Reason))
	})
}

// didUseItsTokens allows for the room that one more request and its reply would take.
func (r *smallRun) didUseItsTokens() bool {
	used := int(r.wire.usage.Total())
	window := bodies[*event.ModelDescribed](r.journal)[0].Model.Window
	return r.countInReason("of the") == used && used+window > smallModelTokens
}

func (r *smallRun) didRepeatItself() bool {
	made := map[string]int{}
	for _, started := range bodies[*event.ToolStarted](r.journal) {
		made[started.Call.Name+string(started.Call.Args)]++
	}
	replies := r.lastReplies(r.countInReason("turns in a row"))
	return len(replies) > 0 && !slices.ContainsFunc(replies, func(reply *event.ModelReplied) bool {
		isNew := func(call event.Call) bool { return made[call.Name+string(call.Args)] == 1 }
		return slices.ContainsFunc(reply.Message.Calls(), isNew)
	})
}

func (r *smallRun) didFailItsProof() bool {
	proofs := bodies[*event.ProofFinished](r.journal)
	if len(proofs) == 0 {
		return false
	}
	last := proofs[len(proofs)-1].Proof
	return last.Tree == r.ended.Tree && slices.Contains([]event.Verdict{event.ProofFailed, event.Suspect, event.Unverified}, last.Verdict)
}

func (r *smallRun) didFailItsReview() bool {
	reviews := bodies[*event.ReviewFinished](r.journal)
	return len(reviews) > 0 && reviews[len(reviews)-1].Review.Verdict != event.Approve
}

// didGiveNothingUsable accepts only the errors that are the model's own doing.
func (r *smallRun) didGiveNothingUsable() bool {
	if strings.Contains(r.ended.Reason, "gave no verdict") {
		return len(bodies[*event.ReviewOpened](r.journal)) > len(bodies[*event.VerdictGiven](r.journal))
	}
	replies := r.lastReplies(r.countInReason("replies in a row"))
	isUsable := func(reply *event.ModelReplied) bool {
		return reply.Stop == event.Finished && (len(reply.Message.Calls()) > 0 || strings.TrimSpace(reply.Message.Text()) != "")
	}
	if len(replies) == 0 || slices.ContainsFunc(replies, isUsable) {
		return false
	}
	return strings.Contains(r.ended.Reason, "output limit") == (replies[len(replies)-1].Stop == event.CutOff)
}
