package agentcli

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
)

// records reads what a CLI reports only in files. Its totals cover the whole conversation.
type records interface {
	// before returns the totals of a conversation that is about to be resumed, if the files have them.
	before(conversation string) (models []spent, found bool)
	// since returns the signals in what has been written since the last call.
	since(conversation string, exited bool) []any
}

// eachRecord passes on the whole lines of a file, from an offset, that hold the word. It returns the offset after the last whole line.
func eachRecord(folder, name string, offset int64, word string, take func(gjson.Result)) int64 {
	f, err := openBeneath(folder, name)
	if err != nil {
		return offset
	}
	defer f.Close()
	const maxBytesAtOnce = 1 << 30
	lines := bufio.NewReader(io.NewSectionReader(f, offset, maxBytesAtOnce))
	for {
		text, size, err := readLine(lines)
		if err != nil {
			return offset
		}
		offset += size
		if bytes.Contains(text, []byte(word)) {
			take(parseFrame(text))
		}
	}
}

// rollout follows Codex's record of a conversation, which alone has its model, its usage so far and its rate limits.
type rollout struct {
	folder, name string
	offset       int64
	latest       *spent
}

func globBeneath(folder, pattern string) []string {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
	return names
}

func rolloutsOf(folder, conversation string) []string {
	return globBeneath(folder, "sessions/*/*/*/rollout-*"+conversation+".jsonl")
}

func (r *rollout) before(conversation string) ([]spent, bool) {
	r.since(conversation, false)
	if r.latest == nil {
		return nil, r.name != ""
	}
	return []spent{*r.latest}, true
}

func (r *rollout) since(conversation string, exited bool) (signals []any) {
	if r.name == "" && isPlainName(conversation) {
		if names := rolloutsOf(r.folder, conversation); len(names) > 0 {
			r.name = names[0]
		}
	}
	if r.name == "" {
		return nil
	}
	r.offset = eachRecord(r.folder, r.name, r.offset, `"type":"t`, func(record gjson.Result) {
		switch payload := record.Get("payload"); {
		case record.Get("type").String() == "turn_context":
			signals = append(signals, usingModel(payload.Get("model").String()))
		case payload.Get("type").String() == "token_count":
			if total := payload.Get("info.total_token_usage"); total.IsObject() {
				r.latest = new(codexUsage(total))
				r.latest.single = true
				signals = append(signals, totals{models: []spent{*r.latest}})
			}
			if quota := codexQuota(payload.Get("rate_limits")); len(quota.Windows) > 0 {
				signals = append(signals, quota)
			}
		}
	})
	if exited {
		signals = append(signals, totals{final: true})
	}
	return signals
}

func codexQuota(limits gjson.Result) *event.QuotaObserved {
	quota := &event.QuotaObserved{Plan: limits.Get("plan_type").String()}
	for _, key := range []string{"primary", "secondary"} {
		w := limits.Get(key)
		if percent := amount(w.Get("used_percent"), 1); percent != nil {
			name := cmp.Or(map[int64]string{300: "five_hour", 10080: "seven_day"}[w.Get("window_minutes").Int()], key)
			quota.Windows = append(quota.Windows, event.QuotaWindow{Name: name, Percent: percent, ResetsAt: moment(w.Get("resets_at")), Exhausted: *percent >= 100})
		}
	}
	return quota
}

// lastCodexQuota returns the newest limits in the user's five newest conversations, and when they were recorded.
func lastCodexQuota(folder string) (newest event.QuotaObserved, at time.Time) {
	const looked = 5
	names := rolloutsOf(folder, "")
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(path.Base(b), path.Base(a)) })
	for _, name := range names[:min(len(names), looked)] {
		eachRecord(folder, name, 0, `"rate_limits"`, func(record gjson.Result) {
			quota := codexQuota(record.Get("payload.rate_limits"))
			when := moment(record.Get("timestamp"))
			if len(quota.Windows) > 0 && !when.Before(at) {
				newest = *quota
				at = when
			}
		})
	}
	return newest, at
}

// geminiChats follows Gemini CLI's record of a conversation, which alone has its usage before the end.
// Like the totals in its last frame, these cover one process.
type geminiChats struct {
	folder  string
	offsets map[string]int64
	// seen holds the ids of the replies counted, each of which is written again whenever it grows.
	seen map[string]bool
	sum  []spent
}

func (g *geminiChats) before(conversation string) ([]spent, bool) {
	g.since(conversation, false)
	g.sum = nil
	return nil, true
}

func (g *geminiChats) since(conversation string, _ bool) []any {
	const idInName = 8
	if !isPlainName(conversation) {
		return nil
	}
	known := len(g.seen)
	for _, name := range globBeneath(g.folder, "tmp/*/chats/session-*"+clip(conversation, idInName)+".jsonl") {
		g.offsets[name] = eachRecord(g.folder, name, g.offsets[name], `"tokens"`, func(record gjson.Result) {
			if id, u := record.Get("id").String(), record.Get("tokens"); u.IsObject() && !g.seen[id] {
				g.seen[id] = true
				g.sum = addSpent(g.sum, geminiUsage(record.Get("model").String(), u, "input", "output", "total"))
			}
		})
	}
	if len(g.seen) == known {
		return nil
	}
	return []any{totals{models: slices.Clone(g.sum), partial: true}}
}

// copilotRecords reads the usage that Copilot CLI writes as it exits.
type copilotRecords struct{ folder, output string }

func (c copilotRecords) before(conversation string) (models []spent, found bool) {
	eachRecord(c.folder, fmt.Sprintf("session-state/%s/events.jsonl", conversation), 0, `"session.shutdown"`, func(record gjson.Result) {
		if record.Get("type").String() == "session.shutdown" {
			models = copilotTotals(record.Get("data.modelMetrics"))
			found = true
		}
	})
	return models, found
}

func (c copilotRecords) since(_ string, exited bool) []any {
	if !exited {
		return nil
	}
	text, _ := readBeneath(c.output, copilotUsageFile) // without it the usage is unknown
	if metrics := parseFrame(text).Get("modelMetrics"); metrics.IsObject() {
		return []any{totals{models: copilotTotals(metrics), final: true}}
	}
	return nil
}
