package config

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Group is what an option is about, so that a command can take only the flags that it has a use for.
type Group string

// The groups.
const (
	RunGroup     Group = "run"
	ProofGroup   Group = "proof"
	SandboxGroup Group = "sandbox"
	LoopGroup    Group = "loop"
	ServeGroup   Group = "serve"
	ClusterGroup Group = "cluster"
)

// Option is a setting that can be given as a key, a variable or a flag.
type Option struct {
	// Key is the name in a settings file and in Sources.Flags.
	Key string
	// Default is the default as it would be typed, or empty if there is none.
	Default string
	// Usage is a line of help. The word in backquotes names the flag's value.
	Usage string
	// Switch is set for an option that is true or false.
	Switch bool
	// List is set for an option whose text has an item a line. Every source adds its items.
	List bool
	// Path is set for an option whose items are files or folders.
	Path bool
	// Choices are the usual values, for completion.
	Choices []string
	Group   Group

	set func(s *Settings, text string) error
	// repoMay reports whether a repository's file may make that change.
	repoMay func(before, after *Settings) bool
	// protects marks an option whose loss would lift a limit, so that misspelling it is an error.
	protects bool
	// command marks a shell command. A file must give it as a string, or `lint = false` would run false.
	command bool
}

// Flag is the option's name on the command line, without the dashes before it.
func (o Option) Flag() string { return strings.ReplaceAll(o.Key, "_", "-") }

// Env is the option's environment variable.
func (o Option) Env() string { return "TENON_" + strings.ToUpper(o.Key) }

// Options lists every option. A new one needs a field in Settings and an entry here.
// The list is shared, and must not be changed.
func Options() []Option { return allOptions() }

var allOptions = sync.OnceValue(listOptions)

func listOptions() []Option {
	return slices.Concat(grouped(RunGroup, runOptions()), grouped(ProofGroup, proofOptions()), grouped(SandboxGroup, sandboxOptions()),
		grouped(LoopGroup, loopOptions()), grouped(ServeGroup, serveOptions()), grouped(ClusterGroup, clusterOptions()))
}

func grouped(group Group, options []Option) []Option {
	for i := range options {
		options[i].Group = group
	}
	return options
}

func runOptions() []Option {
	return []Option{
		bind(Option{Key: "blueprint", Default: "default", Usage: "`name` or file of the recipe to follow: default, coder, critic or your own"},
			func(s *Settings) *string { return &s.Blueprint }, parseBlueprint, builtInName),
		bind(Option{Key: "model", Usage: "`provider/model` for every stage"},
			func(s *Settings) *string { return &s.Model }, parseModel, anyValue),
		bind(Option{Key: "default_model", Usage: "`provider/model` to try after those that a stage lists"},
			func(s *Settings) *string { return &s.DefaultModel }, parseModel, anyValue),
		bind(Option{Key: "review_model", Usage: "`provider/model` for every reviewer"},
			func(s *Settings) *string { return &s.ReviewModel }, parseModel, anyValue),
		bind(Option{Key: "escalate", Usage: "stronger `provider/model` that takes over when the author is stuck or keeps failing"},
			func(s *Settings) *string { return &s.Escalate }, parseModel, anyValue),
		bind(Option{Key: "attempts", Default: "1", Usage: "`number` of authors who work apart under one budget; the best by the tests goes to review"},
			func(s *Settings) *int { return &s.Attempts }, parseAttempts, lower),
		bind(Option{Key: "agent", Choices: naming.Agents(), Usage: "have this coding `CLI` do the work: claude, codex, gemini or copilot"},
			func(s *Settings) *string { return &s.Agent }, parseAgent, cleared),
		bind(Option{Key: "review_agent", Choices: naming.Agents(), Usage: "have this coding `CLI` do every review"},
			func(s *Settings) *string { return &s.ReviewAgent }, parseAgent, cleared),
		bindList(Option{Key: "agent_env", Usage: "pass the `variable` to a coding CLI although it looks secret; it may end in *"},
			func(s *Settings) *[]string { return &s.AgentEnv }, byWord, parseVariablePattern, never),
		bind(Option{Key: "cloud_credentials", Switch: true, Usage: "pass AWS, Google Cloud and Azure credentials to a coding CLI"},
			func(s *Settings) *bool { return &s.CloudCredentials }, parseSwitch, turnedOff),
		bind(Option{Key: "effort", Choices: efforts, Usage: "`level` of reasoning: low, medium, high, xhigh or max"},
			func(s *Settings) *string { return &s.Effort }, parseEffort, anyValue),
		bind(Option{Key: "max_cost", Default: "10", Usage: "budget of a run in `USD`", protects: true},
			func(s *Settings) *float64 { return &s.MaxCost }, ParseBudget, lower),
		bind(Option{Key: "max_tokens", Default: "20000000", Usage: "budget of a run in `tokens`, for models with no known price", protects: true},
			func(s *Settings) *int64 { return &s.MaxTokens }, parseCount[int64], lower),
		bind(Option{Key: "max_iterations", Default: "50", Usage: "most `turns` of the model each time a stage is worked; the default is for a stage with no limit of its own", protects: true},
			func(s *Settings) *int { return &s.MaxIterations }, parseCount[int], lower),
		bind(Option{Key: "timeout", Usage: "longest `time` for a run, such as 45m", protects: true},
			func(s *Settings) *time.Duration { return &s.Timeout }, parseDuration, firstOrLower),
		bind(Option{Key: "command_timeout", Default: "10m", Usage: "longest `time` for one command", protects: true},
			func(s *Settings) *time.Duration { return &s.CommandTimeout }, parseWait, lower),
		bind(Option{Key: "answer_timeout", Default: "1h", Usage: "longest `time` to wait for a person", protects: true},
			func(s *Settings) *time.Duration { return &s.AnswerTimeout }, parseWait, lower),
		bind(Option{Key: "idle_timeout", Usage: "`time` of silence after which a model's reply counts as stalled", protects: true},
			func(s *Settings) *time.Duration { return &s.IdleTimeout }, parseDuration, lower),
		bind(Option{Key: "retry_for", Default: "10m", Usage: "longest `time` to retry a passing fault when there is no other model"},
			func(s *Settings) *time.Duration { return &s.RetryFor }, parseWait, lower),
		bind(Option{Key: "worktree", Switch: true, Usage: "leave the checkout alone, and end with a commit on a new branch", protects: true},
			func(s *Settings) *bool { return &s.Worktree }, parseSwitch, turnedOn),
		bind(Option{Key: "setup", Usage: "`command` that readies a new worktree, in the sandbox", command: true},
			func(s *Settings) *string { return &s.Setup }, parseCommand, anyValue),
		bind(Option{Key: "yes", Switch: true, Usage: "approve tools that would ask, and skip pauses"},
			func(s *Settings) *bool { return &s.Yes }, parseSwitch, turnedOff),
		bind(Option{Key: "wait_for_quota", Switch: true, Usage: "wait when a provider's quota is used up, instead of leaving the run for a later resume"},
			func(s *Settings) *bool { return &s.WaitForQuota }, parseSwitch, turnedOff),
		bind(Option{Key: "no_seed_commands", Default: "false", Switch: true, Usage: "skip the commands that a blueprint runs at the start", protects: true},
			func(s *Settings) *bool { return &s.AllowSeedCommands }, parseNegatedSwitch, turnedOff),
	}
}

// bind ties an option to its field, its parser and the changes that a repository may make to it.
func bind[T comparable](o Option, field func(*Settings) *T, parse func(string) (T, error), repoMay func(before, after T) bool) Option {
	o.set = func(s *Settings, text string) error {
		value, err := parse(tomldoc.Trim(text))
		if err == nil {
			*field(s) = value
		}
		return err
	}
	o.repoMay = func(before, after *Settings) bool {
		return *field(before) == *field(after) || repoMay(*field(before), *field(after))
	}
	return o
}

// The functions from here on are the rules for which changes a repository's file may make without being trusted.

func anyValue(_, _ string) bool { return true }

// builtInName allows only a built-in blueprint. A bare word is never read as a path.
func builtInName(_, after string) bool { return tomldoc.IsBare(after) }

func turnedOff(_, after bool) bool { return !after }

func turnedOn(_, after bool) bool { return after }

// stricterOf lets a value move only towards the end of the order.
func stricterOf[T comparable](order ...T) func(before, after T) bool {
	return func(before, after T) bool { return slices.Index(order, after) > slices.Index(order, before) }
}

func lower[T ~int | ~int64 | ~float64](before, after T) bool { return after > 0 && after < before }

// firstOrLower is lower for a limit whose 0 means none.
func firstOrLower(before, after time.Duration) bool { return before == 0 || lower(before, after) }
