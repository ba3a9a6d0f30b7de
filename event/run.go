package event

import (
	"encoding/json"
	"time"
)

// RunStarted is a run's first event. It holds all that a resume needs, so the blueprint's file may change or go.
type RunStarted struct {
	Task   string  `json:"task"`
	Images []Image `json:"images,omitempty"`
	// Inputs are the caller's named texts, which seed regions.
	Inputs map[string]string `json:"inputs,omitempty"`
	Dir    string            `json:"dir"`
	// Root is the folder that trees cover: the top of the repository, or Dir.
	Root string `json:"root"`
	// Worktree is set when Dir is inside a checkout made for this run.
	Worktree *Worktree `json:"worktree,omitempty"`
	// Lane is set for a run of a loop's.
	Lane *LaneRules `json:"lane,omitempty"`
	// Issue is the number of the GitHub issue that the task was fetched from. Merge is set if the change is to be landed so.
	Issue int       `json:"issue,omitempty"`
	Merge MergeMode `json:"merge,omitempty"`
	// AttemptOf is set for an attempt, to the run that it belongs to.
	AttemptOf string `json:"attempt_of,omitempty"`
	// Objects names the store that holds the run's trees.
	Objects   string `json:"objects,omitempty"`
	Blueprint string `json:"blueprint"`
	// Definition is the resolved blueprint. Its shape is tenon's own business.
	Definition json.RawMessage `json:"definition"`
	// Platform is the operating system that commands run on.
	Platform string `json:"platform"`
	Version  string `json:"version"`
	Setup    Setup  `json:"setup"`
	// Portable is set when its checkpoints travel through a git remote, so that any machine can go on with it.
	Portable bool `json:"portable,omitempty"`
}

// Folder is the user's folder: the one that the run works in, or the one that its worktree was made from.
func (r *RunStarted) Folder() string {
	if r.Worktree != nil {
		return r.Worktree.Origin
	}
	return r.Dir
}

// RunResumed says that a process took the run up again. Whatever was under way before it was cut off.
type RunResumed struct {
	Setup Setup `json:"setup"`
}

// RunMoved says that a portable run goes on in a new worktree, made from its last checkpoint. The fields replace those of RunStarted.
type RunMoved struct {
	Dir      string   `json:"dir"`
	Root     string   `json:"root"`
	Worktree Worktree `json:"worktree"`
	Objects  string   `json:"objects"`
	// Lost names the calls since that checkpoint, whose changes to files are gone.
	Lost []string `json:"lost,omitempty"`
}

// Setup is what the operator chose for one stretch of a run.
type Setup struct {
	// Models lists each stage's candidates, best first.
	Models map[string][]string `json:"models"`
	// Agents names the agent CLI of each stage that has one. Such a stage's only model is AGENT or AGENT/MODEL.
	Agents map[string]AgentInfo `json:"agents,omitempty"`
	// Stronger, if set, takes the place of Models and Agents once the author has failed.
	Stronger *Casting `json:"stronger,omitempty"`
	// Attempts, if set, is the number of authors who work the task apart.
	Attempts int `json:"attempts,omitempty"`
	// MCP names the servers whose tools the run may use.
	MCP []string `json:"mcp,omitempty"`
	// Summarizer is tried before the stage's own model for summaries.
	Summarizer    string                `json:"summarizer,omitempty"`
	Effort        string                `json:"effort,omitempty"`
	MaxCostUSD    float64               `json:"max_cost_usd"`
	MaxTokens     int64                 `json:"max_tokens"`
	MaxIterations int                   `json:"max_iterations"`
	RetrySeconds  float64               `json:"retry_seconds"`
	Permissions   map[string]Permission `json:"permissions,omitempty"`
	Yes           bool                  `json:"yes,omitempty"`
	// Attended is set when a question can reach a person.
	Attended     bool `json:"attended,omitempty"`
	Detached     bool `json:"detached,omitempty"`
	WaitForQuota bool `json:"wait_for_quota,omitempty"`
	// Conversation is set when the task may be a mere question, so that a model that answers in words is not pressed for a change.
	Conversation bool `json:"conversation,omitempty"`
	// Sandbox says how commands are confined; "off" means that they are not.
	Sandbox string `json:"sandbox"`
	// SandboxGaps say what that sandbox cannot enforce on this host.
	SandboxGaps []string `json:"sandbox_gaps,omitempty"`
	// NetworkOpen is set when the user lets commands reach more than the package registries.
	NetworkOpen bool `json:"network_open,omitempty"`
	// Scope is that of the last proof; Require, the least verdict that succeeds; Accept, the ids and kinds that the user accepts.
	Scope   Scope    `json:"scope,omitempty"`
	Require Verdict  `json:"require,omitempty"`
	Accept  []string `json:"accept,omitempty"`
	// Checking is a fingerprint of the settings that a proof depends on. When it changes, the proof is made again.
	Checking string `json:"checking,omitempty"`
	// RepoFile and RepoText are the repository's tenon.toml as it was at the start, which a resume keeps.
	RepoFile string `json:"repo_file,omitempty"`
	RepoText string `json:"repo_text,omitempty"`
	// Flags are the settings given on the command line, which a resume keeps.
	Flags map[string]string `json:"flags,omitempty"`
	// Role is "executor" or "critic" for a planner's job, which leaves its work uncommitted.
	Role string `json:"role,omitempty"`
	// Traceparent is the W3C context of whatever asked for the run, if that is traced.
	Traceparent string `json:"traceparent,omitempty"`
}

// RunWaiting says that the run needs a person's answer, or quota.
type RunWaiting struct {
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
	// Due is when a server goes on with the run by itself: the quota is back, or nobody has answered.
	Due     time.Time `json:"due,omitzero"`
	Receipt Receipt   `json:"receipt"`
}

// RunQueued says that a server goes on with the run once it has a free place. Its status stays Running.
type RunQueued struct {
	Receipt Receipt `json:"receipt"`
	// Flags are the settings that change when it goes on, as in Setup.
	Flags map[string]string `json:"flags,omitempty"`
}

// ReceiptIn points to the receipt in an event that leaves a run at rest, and is nil for any other.
func ReceiptIn(body Body) *Receipt {
	switch b := body.(type) {
	case *RunEnded:
		return &b.Receipt
	case *RunWaiting:
		return &b.Receipt
	case *RunQueued:
		return &b.Receipt
	}
	return nil
}

// RunEnded says how the run ended. A resume or a message may take it up again.
type RunEnded struct {
	Outcome
	Receipt Receipt `json:"receipt"`
}

// Outcome is how a run ends.
type Outcome struct {
	Status Status `json:"status"`
	Cause  Cause  `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Status is the state of a run.
type Status string

// The states of a run. Interrupted means that its process died.
const (
	Running     Status = "running"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Stopped     Status = "stopped"
	Failed      Status = "failed"
	Succeeded   Status = "succeeded"
)

// Cause names, for programs, why a run failed or waits.
type Cause string

// The causes.
const (
	CauseBudget    Cause = "budget"
	CauseTokens    Cause = "token_limit"
	CauseTimeout   Cause = "timeout"
	CauseError     Cause = "error"
	CauseWorkspace Cause = "workspace"
	CauseQuota     Cause = "quota"
	CauseQuestion  Cause = "question"
	CauseQueued    Cause = "queued"
	CauseGaveUp    Cause = "gave_up"
	CauseStuck     Cause = "stuck"
	CauseCap       Cause = "iteration_cap"
	CauseExhausted Cause = "exhausted"
	CauseGate      Cause = "gate"
	CauseUnchanged Cause = "unchanged"
	CauseProof     Cause = "proof"
	CauseReview    Cause = "review"
	CauseCancelled Cause = "cancelled"
	CauseCommit    Cause = "commit"
	CausePlan      Cause = "plan"
	// CauseEnvironment is an author's word that the machine, and not the task, keeps it from going on.
	CauseEnvironment Cause = "environment"
	// CauseOutage is a planner's peer that stayed out of service. It says nothing of the work.
	CauseOutage Cause = "outage"
	// These end only a lane's run.
	CausePaths    Cause = "paths"
	CauseAttempts Cause = "attempts"
	CauseDecision Cause = "decision"
	CauseTDD      Cause = "tdd"
	CauseTutorial Cause = "tutorial"
)

// StageEntered begins a visit.
type StageEntered struct {
	Stage string `json:"stage"`
	Visit int    `json:"visit"`
	// Restart is set when a message starts the graph afresh after it had ended.
	Restart bool `json:"restart,omitempty"`
}

// Ending is the way a visit ended.
type Ending string

// The endings of a visit.
const (
	EndedNormally  Ending = "normal"
	EndedAtCap     Ending = "cap"
	EndedStuck     Ending = "stuck"
	EndedInError   Ending = "error"
	EndedGivingUp  Ending = "gave_up"
	EndedEscalated Ending = "escalated"
)

// StageEnded ends a visit. With neither Next nor Outcome the stages are over, and the evidence decides the run.
type StageEnded struct {
	Stage  string `json:"stage"`
	Ending Ending `json:"ending"`
	// Text is the visit's final text, if it has one.
	Text string `json:"text,omitempty"`
	// Detail is the error, or the measure that counted as stuck.
	Detail  string   `json:"detail,omitempty"`
	Next    string   `json:"next,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Flagged marks something that a reader of the result should know.
type Flagged struct {
	Flag  Flag   `json:"flag"`
	Stage string `json:"stage"`
	// Subject is the region or file concerned.
	Subject string `json:"subject,omitempty"`
	// Kept is the path of the Subject's other content, if tenon has kept that.
	Kept string `json:"kept,omitempty"`
}

// Flag names an irregularity.
type Flag string

// The flags.
const (
	FlagIterationCap    Flag = "iteration_cap"
	FlagChoiceDefaulted Flag = "choice_defaulted"
	FlagGateForced      Flag = "gate_forced"
	FlagWritesDenied    Flag = "writes_denied"
	FlagRegionAbandoned Flag = "region_abandoned"
	FlagShellEdits      Flag = "shell_edits"
	FlagSummaryFailed   Flag = "summary_failed"
	FlagOutputMissing   Flag = "output_missing"
	FlagItemsFailed     Flag = "items_failed"
	FlagReviewOverruled Flag = "review_overruled"
	FlagProofOnly       Flag = "proof_only"
	// These are about the whole run, and have no stage. Each names a change that no diff shows.
	FlagIgnoredRemoved Flag = "ignored_removed"
	FlagIgnoredChanged Flag = "ignored_changed"
	FlagOutputRemoved  Flag = "output_removed"
	FlagHistoryRemoved Flag = "history_removed"
	// These say what became of a change to a file that an undo could not restore, and have no stage.
	FlagWritesDropped Flag = "writes_dropped"
	FlagPutBack       Flag = "put_back"
	FlagLeftChanged   Flag = "left_changed"
	FlagDataLost      Flag = "data_lost"
	// FlagGitChangeTakenBack names a hook or a configuration file of git's, and has no stage.
	FlagGitChangeTakenBack Flag = "git_change_taken_back"
)

// WaitStarted begins a pause before a model is tried again.
type WaitStarted struct {
	Until time.Time `json:"until"`
	Fault Fault     `json:"fault"`
	// Attempt is the number of the attempt that follows.
	Attempt int `json:"attempt"`
}

// WaitEnded ends the pause that WaitStarted began.
type WaitEnded struct{}

// QuestionKind says what a person is asked.
type QuestionKind string

// The kinds of question.
const (
	// AskPermission is answered with yes, no, always, or a reason for refusing.
	AskPermission QuestionKind = "permission"
	// AskConfirm is the model's own yes or no question.
	AskConfirm QuestionKind = "confirm"
	// AskText takes any answer.
	AskText QuestionKind = "text"
	// AskChoice takes one of the options, or its number from 1.
	AskChoice QuestionKind = "choice"
	// AskEdit takes the whole document as it should be. An empty answer keeps it.
	AskEdit QuestionKind = "edit"
	// AskReview shows a stage's final text. An empty answer goes on; any other goes to the model.
	AskReview QuestionKind = "review"
	// AskAccept shows what would fail the run. Yes accepts it, no fails the run, and any other answer goes to the model.
	AskAccept QuestionKind = "accept"
)

// QuestionAsked pauses the run until a person answers.
type QuestionAsked struct {
	Kind    QuestionKind `json:"kind"`
	Prompt  string       `json:"prompt"`
	Options []string     `json:"options,omitempty"`
	// Document is the text to judge or to edit.
	Document string `json:"document,omitempty"`
	// Point names the interaction point that asks.
	Point string `json:"point,omitempty"`
	// Item names the worker on whose behalf the run asks.
	Item string `json:"item,omitempty"`
	// Insists is set when --yes does not answer it.
	Insists bool `json:"insists,omitempty"`
}

// QuestionAnswered answers the open question.
type QuestionAnswered struct {
	Answer string `json:"answer"`
	// Unanswered is set when nobody answered in time.
	Unanswered bool `json:"unanswered,omitempty"`
	// SetAside is set, with Unanswered, when a message came in place of an answer.
	SetAside bool `json:"set_aside,omitempty"`
}

// MessageReceived is a message from the user. The model sees it between iterations.
type MessageReceived struct {
	Text string `json:"text"`
}

// Checkpoint records the workspace as a git tree. A run's first one is its starting point.
type Checkpoint struct {
	Tree string `json:"tree"`
	// Covers is the last event whose effects the tree holds.
	Covers int64 `json:"covers"`
	// Changes are relative to the previous checkpoint.
	Changes []Change `json:"changes,omitempty"`
	// Outside is set for changes that the run cannot have made, as none of its processes or calls was at work.
	Outside bool `json:"outside,omitempty"`
	// Unsure is set for changes made in the user's own folder while a process of the run lived. They count as the run's,
	// although someone else may have made some. With Outside, someone else was the last to change or commit each file.
	Unsure bool `json:"unsure,omitempty"`
	// Base, if set, is the tree that the run's change is measured from henceforth: the earlier one with these outside changes.
	// BaseChanges lead from the earlier one to it. They lack a file in which lines that the run had added were edited.
	Base        string   `json:"base,omitempty"`
	BaseChanges []Change `json:"base_changes,omitempty"`
	// Head is what the user's checkout is on. It is set on the first checkpoint of a run there, and whenever it has moved.
	Head *Head `json:"head,omitempty"`
	// Step numbers the checkpoints that changed a file, from 1. It is what `undo --to` takes; 0 is the start.
	Step int `json:"step,omitempty"`
	// Undo is set when the changes are those of `tenon undo`.
	Undo bool `json:"undo,omitempty"`
}

// Head is where git's HEAD points. Commit is empty before the first commit, and Branch when none is checked out.
type Head struct {
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
}

// Notice tells the user something that needs no answer.
type Notice struct {
	Text string `json:"text"`
	// ForModel is set if the author is told as well, with its next request.
	ForModel bool `json:"for_model,omitempty"`
}

// Type implements Body.
func (*RunQueued) Type() string { return "run.queued" }

// Type implements Body.
func (*RunMoved) Type() string { return "run.moved" }
