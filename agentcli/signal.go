package agentcli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
)

// What a frame can mean, where that is not simply an event. A tracker turns these into events.
type (
	// said is a whole message of the model's.
	said string
	// piece is a part of one. With alone set, the message never comes whole.
	piece struct {
		text  string
		alone bool
	}
	// replying opens the reply of that id, or repeats one that is open. It may know the request's tokens.
	replying struct {
		id    string
		input spent
		// nested is set for a subagent's reply, whose output is reported only in the totals.
		nested bool
	}
	// wrote closes a reply with its output tokens.
	wrote int64
	// usingModel names the model of the usage that follows.
	usingModel string
	// totals are the tokens of the conversation so far or, with sinceLast, since the last totals.
	totals struct {
		models    []spent
		sinceLast bool
		// final is set when nothing is missing from them.
		final bool
		// partial ones leave it to other totals to say so.
		partial     bool
		reportedUSD *float64
		// wholeUSD is the CLI's figure for the whole conversation.
		wholeUSD *float64
	}
	// retrying is a failed request that the CLI will send again.
	retrying failure
	// warned is an error that counts only if the CLI never says how it ended.
	warned failure
	// failed is an error that ends the CLI's work.
	failed failure
	// finished is the CLI's last word, with the model's last message if it repeats that.
	finished struct{ text string }
)

// spent is some of one model's tokens.
type spent struct {
	Model string      `json:"model"`
	Usage event.Usage `json:"usage"`
	// HourWrites are those of the cache writes that last an hour.
	HourWrites int64 `json:"hour_writes,omitempty"`
	// single is set when they are those of one request, to which a long-context rate may apply.
	single bool
}

// alive returns the signals of a frame that shows only that the CLI is still working.
func alive() []any { return []any{&event.Heartbeat{}} }

// count reads a number of tokens. Anything else is 0.
func count(field gjson.Result) int64 {
	const absurd = 1 << 40
	if n := field.Int(); n > 0 && n < absurd {
		return n
	}
	return 0
}

// splitInput makes disjoint figures from an input count that includes the cached tokens.
func splitInput(input, cacheRead, cacheWrite, output int64) event.Usage {
	return event.Usage{Input: max(0, input-cacheRead-cacheWrite), CacheRead: cacheRead, CacheWrite: cacheWrite, Output: output}
}

// moment reads a time that is given in seconds, in milliseconds or as text. Anything else is the zero time.
func moment(field gjson.Result) time.Time {
	const leastMillis, mostMillis = 1e11, 1e14
	t, err := time.Parse(time.RFC3339, field.String())
	switch n := field.Int(); {
	case err == nil && t.UTC().Year() > 1970 && t.UTC().Year() < 9999:
		return t.UTC()
	case err == nil, n <= 0, n >= mostMillis:
		return time.Time{}
	case n >= leastMillis:
		return time.UnixMilli(n).UTC()
	default:
		return time.Unix(n, 0).UTC()
	}
}

// amount reads a number that is not negative, times a factor. Anything else is nil.
func amount(field gjson.Result, factor float64) *float64 {
	const absurd = 1e9
	var n float64
	if _, err := fmt.Sscan(field.String(), &n); err != nil || !(n >= 0 && n < absurd) {
		return nil
	}
	return new(n * factor)
}

func toolStarted(id, name string, args gjson.Result) *event.ToolStarted {
	started := &event.ToolStarted{Call: event.Call{ID: id, Name: name, Args: json.RawMessage(args.Raw)}}
	if !args.IsObject() {
		started.Call.Args = json.RawMessage("{}")
		started.Subject = args.String()
		if args.Exists() {
			started.Call.Args, _ = json.Marshal(map[string]string{"input": args.String()}) // strings always encode
		}
		return started
	}
	for key := range strings.FieldsSeq("command file_path pattern path dir_path notebook_path url query description changes.0.path") {
		started.Subject = cmp.Or(started.Subject, args.Get(key).String())
	}
	return started
}

func toolFinished(id, text string, failed bool, exitCode gjson.Result) *event.ToolFinished {
	finished := &event.ToolFinished{Result: event.Result{CallID: id, Text: text, Failed: failed}}
	if exitCode.Type == gjson.Number {
		finished.ExitCode = new(int(exitCode.Int()))
		finished.Failed = failed || exitCode.Int() != 0
	}
	return finished
}

// planOf reads a to-do list whose items have their title under that key.
func planOf(items gjson.Result, titleKey string) *event.PlanUpdated {
	plan := &event.PlanUpdated{Items: []event.PlanItem{}}
	for _, item := range items.Array() {
		title := item.Get(titleKey).String()
		status := "pending"
		switch word := item.Get("status").String(); {
		case word == "completed" || item.Get("completed").Bool():
			status = "done"
		case word == "in_progress":
			status = "active"
		}
		words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		id := sha256.Sum256([]byte(strings.Join(words, " ")))
		plan.Items = append(plan.Items, event.PlanItem{ID: fmt.Sprintf("%x", id[:4]), Title: title, Status: status})
	}
	return plan
}

func warning(code, summary, remedy string) *event.Diagnostic {
	return &event.Diagnostic{Severity: event.Warning, Code: code, Summary: summary, Remedy: remedy}
}
