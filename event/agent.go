package event

import "time"

// The events of an agent CLI's invocation. Between AgentStarted and AgentEnded, its messages and calls come as
// ModelReplied, ToolStarted and ToolFinished, and its usage comes only as UsageReported.

// AgentRequested is stored before a run starts an agent CLI.
type AgentRequested struct {
	Agent   string  `json:"agent"`
	Model   string  `json:"model,omitempty"`
	Purpose Purpose `json:"purpose"`
	Prompt  string  `json:"prompt"`
	// Conversation is the one to resume, or empty for a new one.
	Conversation string `json:"conversation,omitempty"`
	// The limits are what the run has left.
	MaxTurns   int     `json:"max_turns"`
	MaxCostUSD float64 `json:"max_cost_usd"`
	MaxTokens  int64   `json:"max_tokens"`
}

// AgentInfo says which CLI works, and on whose account.
type AgentInfo struct {
	// Agent is "claude", "codex", "gemini" or "copilot", or one of those that stand in for a CLI.
	Agent   string `json:"agent"`
	Version string `json:"version"`
	// Credential names the sign-in or variable that the CLI is given. It is never a value.
	Credential string `json:"credential"`
}

// AgentStarted is the first event of a CLI's process.
type AgentStarted struct {
	AgentInfo
	// Model is the one asked for, or empty for the CLI's own choice.
	Model string `json:"model,omitempty"`
	// PID is 0 for a process that has no id on the host.
	PID int `json:"pid,omitempty"`
	// Job is the id of the run that a peer does the stage as.
	Job string `json:"job,omitempty"`
}

// AgentSession holds what a CLI says of its conversation. A field that it does not report is empty.
type AgentSession struct {
	Conversation string `json:"conversation"`
	Model        string `json:"model,omitempty"`
	Mode         string `json:"mode,omitempty"`
	Dir          string `json:"dir,omitempty"`
	KeySource    string `json:"key_source,omitempty"`
}

// TurnStarted marks the model's first output after the prompt or after the results of its calls.
type TurnStarted struct {
	Number int `json:"number"`
}

// TextDelta is a piece of a message that will also come whole. A run does not store it.
type TextDelta struct {
	Text string `json:"text"`
}

// Heartbeat shows that a CLI is alive, as while its model thinks. A run does not store it.
type Heartbeat struct{}

// PlanUpdated holds the model's whole to-do list.
type PlanUpdated struct {
	Items []PlanItem `json:"items"`
}

// PlanItem is one step of a plan.
type PlanItem struct {
	// ID depends only on the title, so it survives a change of status.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Status is "pending", "active" or "done".
	Status string `json:"status"`
}

// UsageReported holds tokens that no earlier event has counted, in this invocation or one that it resumes.
type UsageReported struct {
	// Model is "provider/model".
	Model string `json:"model"`
	Usage Usage  `json:"usage"`
	// CostUSD is at the provider's list prices, also on a subscription. It is nil when those are not known.
	CostUSD *float64 `json:"cost_usd"`
	// AssumedUSD is what counts against the budget when CostUSD is nil.
	AssumedUSD float64 `json:"assumed_usd,omitempty"`
	// Unconfirmed is set when the price is one that its maker has not confirmed.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
}

// QuotaWindow is the state of one of a subscription's limits.
type QuotaWindow struct {
	// Name is "five_hour", "seven_day", or the CLI's own word for another.
	Name string `json:"name"`
	// Percent is how much is used, or nil when the CLI does not say.
	Percent   *float64  `json:"percent"`
	ResetsAt  time.Time `json:"resets_at,omitzero"`
	Exhausted bool      `json:"exhausted,omitempty"`
	// Overage is set while use beyond the limit is being paid for.
	Overage bool `json:"overage,omitempty"`
}

// QuotaObserved holds the limits that a CLI has just reported.
type QuotaObserved struct {
	Plan    string        `json:"plan,omitempty"`
	Windows []QuotaWindow `json:"windows"`
}

// Severity says how much a diagnostic matters.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
)

// Diagnostic is something that a CLI, or its driver, says beside the conversation.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	// Code is a stable name, such as "retry", "stderr" or "untested_version".
	Code    string `json:"code"`
	Summary string `json:"summary"`
	Remedy  string `json:"remedy,omitempty"`
	Raw     string `json:"raw,omitempty"`
	// Key is the same for diagnostics that repeat each other.
	Key string `json:"key"`
}

// SilenceNoticed says that the watchdog's opinion of a CLI has changed.
type SilenceNoticed struct {
	// Level is "healthy", "quiet", "suspicious" or "hung".
	Level string `json:"level"`
	// Phase is what the CLI was last seen doing.
	Phase   string  `json:"phase"`
	Seconds float64 `json:"seconds"`
}

// InterruptRaised is a caller's classifier noticing a reason to stop. It stops nothing by itself.
type InterruptRaised struct {
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
	Fatal  bool   `json:"fatal"`
}

// UnknownFrame is a line of a kind that this release cannot read. It counts as a sign of life.
type UnknownFrame struct {
	// Sample is the line's first 200 characters.
	Sample string `json:"sample"`
	Line   string `json:"line"`
}

// AgentOutcome is how an invocation ended.
type AgentOutcome string

// The outcomes.
const (
	// AgentCompleted means that the CLI reported success, and exited with 0 or not at all. It is no proof that the task is done.
	AgentCompleted AgentOutcome = "completed"
	AgentFailed    AgentOutcome = "failed"
	AgentStopped   AgentOutcome = "stopped"
)

// AgentCause says why an invocation failed or was stopped.
type AgentCause string

// The causes of failure.
const (
	// AgentSignIn is a missing or rejected key or sign-in.
	AgentSignIn AgentCause = "sign_in"
	// AgentQuota is a rate limit, or used-up quota or credit.
	AgentQuota AgentCause = "quota"
	// AgentModel is an unknown model, or a request that the service will not take.
	AgentModel AgentCause = "model"
	// AgentService is a service that is down or out of reach. It may pass.
	AgentService AgentCause = "service"
	// AgentConversation means that the conversation to resume was not found.
	AgentConversation AgentCause = "conversation"
	// AgentJob is a peer's job that ended without what it was asked for.
	AgentJob AgentCause = "job"
	// AgentCrash is any other failure.
	AgentCrash AgentCause = "crash"
)

// The reasons to stop. A caller may give others.
const (
	StopByUser    AgentCause = "user"
	StopCancelled AgentCause = "cancelled"
	StopFollowUp  AgentCause = "follow_up"
	StopStuck     AgentCause = "stuck"
	StopSilence   AgentCause = "silence"
	StopTime      AgentCause = "time_limit"
	StopTurns     AgentCause = "turn_limit"
	StopCost      AgentCause = "cost_limit"
	StopTokens    AgentCause = "token_limit"
)

// AgentEnded is the last event of an invocation, and the only one that ends it.
type AgentEnded struct {
	Agent   string       `json:"agent"`
	Outcome AgentOutcome `json:"outcome"`
	Cause   AgentCause   `json:"cause,omitempty"`
	// Detail is the CLI's own message, or what reached a limit.
	Detail string `json:"detail,omitempty"`
	// ExitCode is nil when no process ran, or its end was not seen.
	ExitCode     *int    `json:"exit_code"`
	Seconds      float64 `json:"seconds"`
	Conversation string  `json:"conversation,omitempty"`
	// Text is the model's last message.
	Text  string `json:"text,omitempty"`
	Turns int    `json:"turns"`
	// Usage and CostUSD add up the UsageReported events. They are nil, never zero, when the CLI may have used more
	// than it reported, as after a kill. CostUSD is nil too when a price is not known.
	Usage   *Usage   `json:"usage"`
	CostUSD *float64 `json:"cost_usd"`
	// ReportedUSD is the CLI's own figure for this invocation, if it gives one.
	ReportedUSD *float64 `json:"reported_usd,omitempty"`
	// Ends is how the run must end, after a peer's job that failed. A resume starts another job.
	Ends *Outcome `json:"ends,omitempty"`
	// ResetsAt is when the quota that ran out comes back, if that is known.
	ResetsAt time.Time `json:"resets_at,omitzero"`
}
