package agentcli

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Agent names a CLI, as its command does.
type Agent string

// The CLIs.
const (
	Claude  Agent = "claude"
	Codex   Agent = "codex"
	Gemini  Agent = "gemini"
	Copilot Agent = "copilot"
)

// Agents lists them all.
func Agents() []Agent { return []Agent{Claude, Codex, Gemini, Copilot} }

// Capabilities say what a CLI can do, so that callers need not test its name.
type Capabilities struct {
	CleanHome, Resume bool
	// Efforts are the levels of reasoning that Request.Effort may name.
	Efforts []string
	// ThinkingSigns is set when the CLI shows life while its model thinks.
	ThinkingSigns bool
	// LiveUsage is set when usage comes after each reply. Otherwise it comes at the end, too late for a limit on cost.
	LiveUsage bool
	// EditsAlone is set when WorkspaceWrite keeps the model from commands, other than those that read or only edit files in Dir.
	EditsAlone bool
	// Images is set when attached images are given to the model directly, and not only by path.
	Images           bool
	Subagents        bool
	SystemPromptFile bool
	// Quota is set when the CLI reports a subscription's limits.
	Quota bool
}

// Capabilities returns those of the CLI with that model. An empty model is the CLI's own choice.
func (a Agent) Capabilities(model string) Capabilities {
	d, err := describe(a)
	if err != nil {
		return Capabilities{}
	}
	c := d.capabilities
	c.CleanHome = true
	c.Resume = true
	if strings.Contains(model, "haiku") || strings.HasPrefix(model, "gpt-4") {
		c.Efforts = nil
	}
	return c
}

// descriptor is all that differs between the CLIs.
type descriptor struct {
	agent Agent
	title string
	// tested is the oldest version that the tests have run. Later ones of the same minor version count as tested too.
	tested       string
	setup        Setup
	capabilities Capabilities
	// homeVariable moves the CLI's folder, which is otherwise homeName in the user's home.
	// With nestedHome, homeName is added to the variable's value too.
	homeVariable, homeName string
	nestedHome             bool
	// variables hold the CLI's keys and addresses, or would upset a run. Only its account passes them on.
	variables []string
	// quiet turns off updates, tips and telemetry.
	quiet []string

	account func(user, *Request) (*account, error)
	// configure adds the arguments, variables and files of one launch.
	configure func(*invocation) error
	// parse returns what a frame means, as event bodies and signals. It returns nil for a kind that it does not know.
	parse func(frame gjson.Result) []any
	// records, if set, reads what the CLI reports only in files.
	records func(*invocation) records
}

func describe(a Agent) (*descriptor, error) {
	switch a {
	case Claude:
		return claudeDescriptor(), nil
	case Codex:
		return codexDescriptor(), nil
	case Gemini:
		return geminiDescriptor(), nil
	case Copilot:
		return copilotDescriptor(), nil
	}
	return nil, fmt.Errorf("%q is not an agent CLI; use claude, codex, gemini or copilot", string(a))
}

func descriptors() (all []*descriptor) {
	for _, a := range Agents() {
		d, _ := describe(a) // each of these is known
		all = append(all, d)
	}
	return all
}
