// Package config gathers settings. Flags beat the environment, which beats the
// repository's tenon.toml, which beats the user's config.toml.
//
// Load reads them all and reports every mistake at once. A setting that is a key, a variable and a flag alike is an
// Option: a field of Settings, a parser, and a rule for what a repository's file may do to it before it is trusted.
package config

import (
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

// Settings are the operator's standing choices, with defaults filled in.
type Settings struct {
	// Blueprint is a built-in name or a path.
	Blueprint string
	// Model, if set, is the "provider/model" of every stage.
	Model string
	// DefaultModel is tried after the models that a stage lists.
	DefaultModel string
	// Escalate, if set, is the "provider/model" that takes over from an author who fails.
	Escalate string
	// Attempts is the number of authors who work the task apart.
	Attempts int
	Effort   string
	// Agent and ReviewAgent name the agent CLIs that do the work and the reviews, if any do.
	Agent, ReviewAgent string
	// AgentEnv names more variables to pass to them.
	AgentEnv         []string
	CloudCredentials bool
	// MaxCost is a run's budget in US dollars.
	MaxCost float64
	// MaxTokens is a run's budget for models with no known price.
	MaxTokens int64
	// MaxIterations applies to stages that set none.
	MaxIterations int
	// Timeout bounds a run; 0 is no bound.
	Timeout time.Duration
	// CommandTimeout bounds one command.
	CommandTimeout time.Duration
	// AnswerTimeout bounds the wait for a person.
	AnswerTimeout time.Duration
	// IdleTimeout is the silence after which a model's stream counts as stalled; 0 is each provider's default.
	IdleTimeout time.Duration
	// RetryFor is how long a passing fault is retried when no other model could take over.
	RetryFor          time.Duration
	Yes               bool
	WaitForQuota      bool
	AllowSeedCommands bool
	Permissions       map[string]event.Permission
	Providers         map[string]Provider
	// Prices override the built-in ones. Keys are "provider/model".
	Prices map[string]price.Price

	// Check, Build and Lint are the project's declared commands. Where one is empty, it is detected.
	Check, Build, Lint string
	// CheckTimeout bounds one run of one check.
	CheckTimeout time.Duration
	// StrengthTime bounds the time that a proof spends on breaking the change. It may be 0 or AutoTime.
	StrengthTime time.Duration
	// Scope is that of the last proof.
	Scope event.Scope
	// Accept lists the ids and kinds of findings that the user accepts.
	Accept []string
	// Require is the least verdict that succeeds, or empty.
	Require event.Verdict
	// KeepIgnored lists ignored paths, from the top of the repository, that copies get although a rule would leave them out.
	KeepIgnored []string
	// Flaky names the tests whose failures count as chance.
	Flaky []string
	// ReviewModel, if set, is the "provider/model" of every reviewer.
	ReviewModel string
	Worktree    bool
	// Setup is a command that readies a new worktree.
	Setup string

	Sandbox Sandbox
	Loop    Loop
	Serve   Serve
	Cluster Cluster
	// MCP has the servers whose tools a model is offered, by name.
	MCP map[string]MCPServer

	// Repo is the repository's file as it was read. Passed as Sources.Repo, it gives the same settings whatever became of the file.
	Repo RepoSource
	// Overrides are the settings that flags and variables gave, by key and as they were typed. They are stored with a run,
	// so that a resume keeps them. Change one through With, which also derives its typed field.
	Overrides map[string]string
}

// RepoSource is one version of a repository's tenon.toml.
type RepoSource struct {
	// Path is absolute: where the file is, or would be, in the user's checkout. Trust and relative paths go by it.
	Path string `json:"path"`
	// Text is empty if there is no file.
	Text string `json:"text"`
}

// Sandbox says how commands are confined. Paths are absolute.
type Sandbox struct {
	Off bool
	// Network is "off", "packages" or "on".
	Network string
	// NetworkGiven is set if Network was asked for, and is not just the default.
	NetworkGiven bool
	// AllowPorts are services on the host's loopback.
	AllowPorts   []int
	AllowSockets []string
	// AllowHosts are reachable beside the package registries. "*.NAME" covers a domain.
	AllowHosts []string
	// AllowWrite are writable beside the workspace; AllowRead are readable although they would be hidden.
	AllowWrite, AllowRead []string
	// Hide are unreadable, beside the credentials and tenon's own files.
	Hide []string
	// AllowEnv names the variables that reach commands although they look secret. A name may end in "*".
	AllowEnv []string
	// EnvFile has variables that reach commands, and whose values are masked.
	EnvFile string
}

// Provider is a [providers.NAME] table. It adds a server, or adjusts a built-in provider of that name.
type Provider struct {
	// Kind is "chat", "anthropic", "responses", "gemini" or "ollama". It is empty for a built-in name.
	Kind          string
	BaseURL       string
	APIKeyEnv     string
	Headers       map[string]string
	ContextWindow int
	MaxOutput     int
	IdleTimeout   time.Duration
}

// MCPServer is an [mcp.NAME] table: a program to start, or an address.
type MCPServer struct {
	// Command is the program and its arguments.
	Command []string
	// Env has variables for the program, and Headers those for the address. In both, ${NAME} stands for a variable of tenon's.
	Env, Headers map[string]string
	URL          string
	// Dir is where the program starts. Empty is the folder of the user's settings.
	Dir string
	// Timeout bounds one call, and StartTimeout the way to the first; 0 is the default.
	Timeout, StartTimeout time.Duration
	// Tools, if set, are the only ones offered.
	Tools []string
}
