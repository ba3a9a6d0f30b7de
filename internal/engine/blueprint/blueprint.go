// Package blueprint reads and checks blueprints: TOML files that describe a
// graph of stages and the regions of context that they share.
//
// Load reads one through Files, since this package does no I/O; Builtin needs none.
//
// A Blueprint is fully resolved: what it extends is merged in, prompt files are
// read, aliases are replaced and defaults are filled. A run stores it as JSON,
// so the field tags are part of the journal's format.
package blueprint

import (
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Blueprint is a graph of stages. Every list keeps the file's order.
type Blueprint struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	Entry       string `json:"entry_stage"`
	// RequireChanges fails a run that completes with no file changed.
	RequireChanges bool                        `json:"require_changes,omitempty"`
	Permissions    map[string]event.Permission `json:"tool_permissions,omitempty"`
	Stages         []*Stage                    `json:"stages"`
	// Regions always include task, conversation and tool_results.
	Regions []*Region `json:"regions"`
	// MaxWindow, if not 0, is the most of a model's window to use.
	MaxWindow int `json:"max_window,omitempty"`
	// StaleAfter, if not 0, is the number of replies after which tool output may be dropped to save money.
	StaleAfter int        `json:"stale_after,omitempty"`
	Compaction Compaction `json:"compaction"`
	// Places says where each stage and region was declared, by key path. Only Notes needs it.
	Places map[string]tomldoc.Place `json:"-"`
}

// Stage is a prompt with its models, tools and ways out.
type Stage struct {
	Name        string `json:"name"`
	Interactive bool   `json:"interactive,omitempty"`
	Prompt      string `json:"system_prompt,omitempty"`
	// Fresh stages start from the task, the rules, the diff and the proof alone, and work on a copy that is thrown away.
	Fresh bool `json:"fresh,omitempty"`
	// Agent names the agent CLI that does the stage, or is empty for the built-in engine.
	Agent string `json:"agent,omitempty"`
	// Models are "provider/model", best first.
	Models           []string                    `json:"models,omitempty"`
	AllowUserDefault bool                        `json:"allow_user_default"`
	Tools            []string                    `json:"available_tools,omitempty"`
	Permissions      map[string]event.Permission `json:"tool_permissions,omitempty"`
	// MCP lists the grants of MCP tools, which are not among Tools, as naming.MCPKey spells them.
	MCP []string `json:"mcp_tools,omitempty"`
	// RequiredTools wait for a person even under --yes.
	RequiredTools []string `json:"required_tools,omitempty"`
	Output        Output   `json:"output,omitzero"`
	// Points are put to a person, in order, before the stage is left.
	Points []*Point `json:"interaction_points,omitempty"`
	FanOut *FanOut  `json:"fan_out,omitempty"`
	// MaxIterations is 0 when the operator's setting applies.
	MaxIterations int `json:"max_iterations,omitempty"`
	// FailAtCap fails the run when a visit reaches its cap and no edge is meant for that.
	FailAtCap bool `json:"fail_at_cap,omitempty"`
	// MaxRevisits is nil when visits are unlimited.
	MaxRevisits      *int   `json:"max_revisits,omitempty"`
	AllowComplete    bool   `json:"allow_complete,omitempty"`
	AcceptsMessages  bool   `json:"accepts_messages"`
	TransitionPrompt string `json:"transition_prompt,omitempty"`
	// ResultRegion labels tool results, except those of the tools in ResultRegions.
	ResultRegion  string            `json:"default_region"`
	ResultRegions map[string]string `json:"overrides,omitempty"`
	// Edges include the implied one to the next stage when the file has no transitions table.
	Edges []*Edge `json:"transitions,omitempty"`
}

// Condition says which ending of a visit an edge is for.
type Condition string

// The conditions.
const (
	Always  Condition = "always"
	OnError Condition = "error"
	OnStuck Condition = "stuck"
	OnCap   Condition = "max_iterations"
	DeadEnd Condition = "dead_end"
	// These three leave a stage that gives a verdict.
	OnApproval Condition = "approved"
	OnChanges  Condition = "changes_requested"
	OnBlock    Condition = "blocked"
)

// Edge leads from one stage to another.
type Edge struct {
	Target    string    `json:"target"`
	Condition Condition `json:"condition"`
	Hint      string    `json:"hint,omitempty"`
	// Implied is set for the edge to the next stage in the file.
	Implied bool `json:"implied,omitempty"`
	// Clear and Compact are the working regions that the edge's transform empties and summarises. They never overlap.
	Clear         []string   `json:"clear,omitempty"`
	Compact       []string   `json:"compact,omitempty"`
	CompactPrompt string     `json:"compact_prompt,omitempty"`
	Gate          *Gate      `json:"gate,omitempty"`
	Stuck         Thresholds `json:"stuck,omitzero"`
}

// Thresholds are the measures at which a visit counts as stuck. 0 turns one off.
type Thresholds struct {
	SameFileEdits int `json:"same_file_edits,omitempty"`
	Iterations    int `json:"iterations,omitempty"`
	ToolCalls     int `json:"tool_calls,omitempty"`
	Minutes       int `json:"minutes,omitempty"`
	// NoProgress counts turns in a row that gave no new result and no new tree.
	NoProgress int `json:"no_progress,omitempty"`
}

// Gate keeps a stage from leaving by an edge too early.
type Gate struct {
	RequireModifications bool `json:"require_modifications,omitempty"`
	// RequireProof holds the stage while a proof of its change fails.
	RequireProof bool   `json:"require_proof,omitempty"`
	Region       string `json:"region,omitempty"`
	MaxAttempts  int    `json:"max_attempts"`
	Message      string `json:"message,omitempty"`
	// FailWhenExhausted fails the run, instead of forcing the gate, once its holds are used up.
	FailWhenExhausted bool `json:"fail_when_exhausted,omitempty"`
}

// Compaction configures summaries.
type Compaction struct {
	// Model is "provider/model", or empty for the stage's own.
	Model            string `json:"model,omitempty"`
	MaxSummaryTokens int    `json:"max_summary_tokens"`
	SystemPrompt     string `json:"system_prompt,omitempty"`
}

// Stage returns the stage of that name, or nil.
func (b *Blueprint) Stage(name string) *Stage {
	for _, s := range b.Stages {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// Region returns the region of that name, or nil.
func (b *Blueprint) Region(name string) *Region {
	for _, r := range b.Regions {
		if r.Name == name {
			return r
		}
	}
	return nil
}
