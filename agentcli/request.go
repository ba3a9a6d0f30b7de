package agentcli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// maxPromptBytes is the most that Gemini CLI reads. It cuts a longer prompt short.
const maxPromptBytes = 8 << 20

// ErrConversation means that Request.Resume cannot be a conversation's id.
var ErrConversation = errors.New("not the id of a conversation")

// Request is one run of a CLI. Agent, Prompt, Dir and Permission are required.
type Request struct {
	// ID names the run in its events and its log. It is made up when empty, and no two live runs may share one.
	ID         string
	Agent      Agent
	Prompt     string
	Dir        string
	Permission Permission
	// Model is in the CLI's own words. Empty leaves the choice to the user's settings.
	Model  string
	Effort string
	Limits Limits

	// Resume is the id of the conversation to go on with. It needs the Home that holds it, or SharedHome.
	Resume string
	// Home is a lease on a clean home. Without one the run gets its own, which is removed when it ends.
	Home *Home
	// SharedHome uses the user's real home, with its history, hooks and MCP servers.
	// The user's own trust in a project then holds too, so its settings may be loaded without TrustProject.
	SharedHome bool
	// TrustProject lets the CLI load the project's settings, hooks and MCP servers.
	TrustProject bool
	// NoInstructions keeps the project's instruction files, skills and subagents from the model. Gemini CLI reads GEMINI.md all the same.
	NoInstructions bool
	// Hidden, if set, says whether the file at an absolute path is kept from the model. It is asked about each instruction
	// file and import that is read on the CLI's behalf.
	Hidden func(path string) bool `json:"-"`
	// NoWeb takes away the tools that search and fetch. Some run at the provider, where no sandbox can stop them.
	NoWeb bool

	Attachments []Attachment
	// SystemPromptFile is added to the system prompt, where Capabilities allow.
	SystemPromptFile string
	// Env holds more NAME=value entries.
	Env []string
	// PassEnv names inherited variables to pass on although they look secret. A name may end in "*".
	PassEnv []string
	// CloudCredentials passes those of AWS, Google Cloud and Azure.
	CloudCredentials bool

	// OnEvent is given each event in order, on a goroutine of its own. Neither a panic nor a delay in it harms the run.
	OnEvent func(event.Event)
	// Classify may notice a reason to stop in an event. The first that it returns becomes an event; stopping is up to the caller.
	// The run waits for it, so it must not block. Both may be called before Start returns; to stop from them, cancel the context.
	Classify func(event.Event) *event.InterruptRaised
}

// Permission is what the model may do. Each CLI enforces it in its own way.
type Permission string

// The permissions.
const (
	// Unrestricted allows every edit and command.
	Unrestricted Permission = "unrestricted"
	// WorkspaceWrite allows edits in Dir. Codex also runs commands, in its own sandbox.
	WorkspaceWrite Permission = "workspace-write"
	// ReadOnly allows reading, and commands that the CLI knows to change nothing.
	ReadOnly Permission = "read-only"
	// OwnSettings leaves it to the user's settings for the CLI, and so needs SharedHome.
	OwnSettings Permission = "own-settings"
)

// Limits end a run that goes too far. A zero is no limit, unless a default is given.
type Limits struct {
	Time time.Duration
	// Turns counts the model's replies. The run is stopped as one more begins.
	Turns int
	// CostUSD is checked whenever the CLI reports usage, and UnpricedTokens likewise for models with no known price.
	// A hosted model with no known price counts against CostUSD at its provider's dearest known rates.
	CostUSD        float64
	UnpricedTokens int64
	// StopWhenHung has the watchdog stop a silent run, where it would otherwise only report it.
	StopWhenHung bool
	// Silence and ToolSilence replace the time after which a run counts as hung, in a wait for the model and in a tool.
	Silence, ToolSilence time.Duration
	// Retries is how often the CLI may try a request again; the default is 3, and a negative number means never. A rejected key gets one.
	Retries int
	// Grace is the time between asking a CLI to end and killing it; the default is 2 seconds.
	Grace time.Duration
}

func (l Limits) withDefaults() Limits {
	if l.Retries == 0 {
		l.Retries = 3
	}
	l.Retries = max(l.Retries, 0)
	if l.Grace == 0 {
		l.Grace = 2 * time.Second
	}
	return l
}

// anyNegative reports whether a limit is below zero, or the cost is not a number. Retries may be negative.
func (l Limits) anyNegative() bool {
	shortest := min(l.Time, l.Silence, l.ToolSilence, l.Grace)
	return shortest < 0 || l.Turns < 0 || l.UnpricedTokens < 0 || l.CostUSD < 0 || math.IsNaN(l.CostUSD)
}

// validate checks what needs no look at the CLI, and makes the paths absolute.
func (q *Request) validate() error {
	can := q.Agent.Capabilities(q.Model)
	switch {
	case strings.TrimSpace(q.Prompt) == "":
		return errors.New("the prompt is empty")
	case len(q.Prompt) > maxPromptBytes:
		return fmt.Errorf("the prompt is longer than the %d MiB allowed; attach the bulk as a file", maxPromptBytes>>20)
	case !isPlainName(q.ID):
		return fmt.Errorf("the run's id %q must be 1 to 128 letters, digits, dashes and underscores", q.ID)
	case !slices.Contains([]Permission{Unrestricted, WorkspaceWrite, ReadOnly, OwnSettings}, q.Permission):
		return fmt.Errorf("%q is not a permission; use Unrestricted, WorkspaceWrite, ReadOnly or OwnSettings", string(q.Permission))
	case strings.HasPrefix(q.Model, "-") || strings.ContainsAny(q.Model, " \t\r\n\x00"):
		return fmt.Errorf("%q is not the name of a model", q.Model)
	case q.Effort != "" && !slices.Contains(can.Efforts, q.Effort):
		return fmt.Errorf("%s has no effort %q for this model; it has %v", q.Agent, q.Effort, can.Efforts)
	case q.TrustProject && q.NoInstructions:
		return errors.New("the request has both TrustProject and NoInstructions; keep one")
	case q.Agent == Copilot && q.SharedHome && q.TrustProject:
		return errors.New("copilot takes TrustProject only through the settings of a clean home; leave out SharedHome, or trust the folder in copilot itself")
	case q.Agent == Gemini && q.SharedHome && (q.NoWeb || q.NoInstructions):
		return errors.New("gemini takes NoWeb and NoInstructions only through the settings of a clean home; leave out SharedHome")
	case q.SystemPromptFile != "" && !can.SystemPromptFile:
		return fmt.Errorf("%s takes no system prompt file; put its text in the prompt", q.Agent)
	case q.Limits.anyNegative():
		return errors.New("a limit is negative; use 0 for none")
	case slices.ContainsFunc(q.Env, func(entry string) bool { return strings.IndexByte(entry, '=') < 1 || strings.ContainsRune(entry, 0) }):
		return errors.New("an entry of Env is not of the form NAME=value")
	}
	return errors.Join(q.validateHome(), q.validateDir())
}

func (q *Request) validateHome() error {
	switch {
	case q.Home != nil && q.SharedHome:
		return errors.New("the request has both a Home and SharedHome; keep one")
	case q.Permission == OwnSettings && !q.SharedHome:
		return errors.New("a clean home holds none of the user's permissions; set SharedHome, or choose another Permission")
	case q.Resume == "":
		return nil
	case q.Home == nil && !q.SharedHome:
		return errors.New("a conversation lives in the home that it began in; pass that lease as Home")
	case !isPlainName(q.Resume) || (!isUUID(q.Resume) && !q.Home.knows(q.Resume)):
		// Given anything else, Codex starts a new conversation and Gemini CLI picks one by its number.
		return fmt.Errorf("%q is %w; use the Conversation of an earlier run", q.Resume, ErrConversation)
	}
	return nil
}

func (q *Request) validateDir() (err error) {
	if q.Dir == "" {
		return errors.New("the request names no folder to work in")
	}
	if q.Dir, err = filepath.Abs(q.Dir); err != nil {
		return err
	}
	if info, err := os.Stat(q.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s to work in", q.Dir)
	}
	return nil
}

// isPlainName reports whether a word is safe as a file's name and as an argument.
func isPlainName(word string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return word != "" && len(word) <= 128 && word[0] != '-' && strings.Trim(word, allowed) == ""
}

func isUUID(word string) bool {
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, word)
	return shape == "00000000-0000-0000-0000-000000000000"
}
