package event

import (
	"encoding/json"
	"time"
)

// A loop has a journal of its own, with these events. Their Run is the loop's id. Each lane's work is an ordinary run.

// MergeMode says what becomes of a lane's proven and reviewed change.
type MergeMode string

// The modes.
const (
	MergeNone   MergeMode = "none"
	MergeLocal  MergeMode = "local"
	MergePR     MergeMode = "pr"
	MergePRAuto MergeMode = "pr-auto"
)

// LoopStarted is a loop's first event.
type LoopStarted struct {
	Dir string `json:"dir"`
	// Main is the branch that lanes start from and land on, and Base its commit when the loop began.
	Main  string    `json:"main"`
	Base  string    `json:"base"`
	Merge MergeMode `json:"merge"`
	// Source says where the work came from. Goal is set when that is a goal.
	Source string `json:"source"`
	Goal   string `json:"goal,omitempty"`
	Tasks  []Task `json:"tasks"`
	// Label is set when the tasks are issues. LandsRun and Pull are set for a loop whose one task is to land that run, or to follow that pull request.
	Label    string `json:"label,omitempty"`
	LandsRun string `json:"lands_run,omitempty"`
	Pull     int    `json:"pull,omitempty"`
	// Watches is set for a loop that stands by for new tasks: the issues with the Label, or those of the file Backlog.
	Watches bool   `json:"watches,omitempty"`
	Backlog string `json:"backlog,omitempty"`
	// PlanOnly ends the loop once it has a plan.
	PlanOnly bool `json:"plan_only,omitempty"`
	// Definition is the lanes' resolved blueprint. Its shape is tenon's own business.
	Definition json.RawMessage `json:"definition"`
	Version    string          `json:"version"`
	Setup      LoopSetup       `json:"setup"`
	// Portable is set for a loop on a cluster. Its branches are the remote's.
	Portable bool `json:"portable,omitempty"`
}

// LoopSetup is what the operator chose for one stretch of a loop.
type LoopSetup struct {
	Lanes int `json:"lanes"`
	// MaxCostUSD is for the whole loop or, with PerTask, for each of its tasks.
	MaxCostUSD float64 `json:"max_cost_usd"`
	PerTask    bool    `json:"per_task,omitempty"`
	// CeilingUSD is the most that a budget for each task adds up to. It is 0 in what earlier releases stored.
	CeilingUSD float64 `json:"ceiling_usd,omitempty"`
	// BudgetUSD is the whole loop's budget for the tasks that it had when the stretch began.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
	// DailyUSD, if set, is the budget for each day, and takes the place of those.
	DailyUSD float64 `json:"daily_usd,omitempty"`
	// The rest are as in Setup.
	RepoFile    string            `json:"repo_file,omitempty"`
	RepoText    string            `json:"repo_text,omitempty"`
	Flags       map[string]string `json:"flags,omitempty"`
	Traceparent string            `json:"traceparent,omitempty"`
}

// LoopResumed says that a process took the loop up again.
type LoopResumed struct {
	Setup LoopSetup `json:"setup"`
	// Reopens lists the causes that a changed setting may have lifted. The lanes that were parked for those are tried again.
	Reopens []Cause `json:"reopens,omitempty"`
}

// PlannerStarted names the run that will plan the goal, or the given tasks.
type PlannerStarted struct {
	PlannerRun string   `json:"planner_run"`
	For        []string `json:"for,omitempty"`
}

// LoopPlanned holds all the loop's tasks, in the order in which they are preferred.
type LoopPlanned struct {
	Tasks []Task `json:"tasks"`
}

// LaneStatus is how far a lane has got.
type LaneStatus string

// The statuses. A loop ends with each lane in one of the last four.
const (
	LanePending LaneStatus = "pending"
	LaneWorking LaneStatus = "working"
	// LaneLanding is a proven and reviewed change on its way to a pull request or to main.
	LaneLanding LaneStatus = "landing"
	LaneReady   LaneStatus = "ready"
	LaneMerged  LaneStatus = "merged"
	LaneBlocked LaneStatus = "blocked"
	LaneSkipped LaneStatus = "skipped"
)

// Patch is the change between two commits.
type Patch struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// LaneStarted claims a lane's paths, and names its run before that exists. A run that does exist goes on.
type LaneStarted struct {
	Lane    string `json:"lane"`
	LaneRun string `json:"lane_run"`
	Base    string `json:"base"`
	// Work is set when a person has edited the work since it was handed over, and replaces that work.
	Work *Patch `json:"work,omitempty"`
}

// LaneClaimed adds lock files and generated files to a lane's paths.
type LaneClaimed struct {
	Lane  string   `json:"lane"`
	Paths []string `json:"paths"`
}

// LaneApproved says that the lane's run succeeded, with that commit.
type LaneApproved struct {
	Lane   string `json:"lane"`
	Commit string `json:"commit"`
}

// Handover is why a lane's work goes to a new run.
type Handover string

// The handovers.
const (
	// Rebase is work that conflicts with main, or is red on it.
	Rebase Handover = "rebase"
	// Salvage is the work of an author that died, and Unreviewed that of a blueprint with no reviewer. Both go to the critic.
	Salvage    Handover = "salvage"
	Unreviewed Handover = "unreviewed"
	// Answered is work that a person has sent back.
	Answered Handover = "answered"
	// Reverted is work that was merged and then taken back.
	Reverted Handover = "reverted"
	// Feedback is a pull request's work that comments, CI or a conflict send back to an author.
	Feedback Handover = "feedback"
	// Refreshed is such work once its base or others' commits have been merged in with no conflict. It goes to the critic.
	Refreshed Handover = "refreshed"
	// Waived is work that a person wants landed although its run failed. It goes to the critic too.
	Waived Handover = "waived"
)

// LaneHandedOver makes a lane wait for a new run, which starts with the work so far.
type LaneHandedOver struct {
	Lane string   `json:"lane"`
	Why  Handover `json:"why"`
	Work Patch    `json:"work"`
	// Tip is the commit of the lane's branch, which the new run replaces only if it is still there.
	Tip string `json:"tip"`
	// Note is added to the new run's task.
	Note string `json:"note,omitempty"`
	// The rest are for a round on a pull request. Subject is that of the commit to push, and Comments the ids of those to answer.
	Subject  string   `json:"subject,omitempty"`
	Comments []string `json:"comments,omitempty"`
	// FailedCI is the commit whose failures the Note holds. Head is set if the Work takes in a newer head than the lane had.
	FailedCI string `json:"failed_ci,omitempty"`
	Head     string `json:"head,omitempty"`
}

// LaneMerging is stored before main is moved from Onto to Commit, which is the lane's commit Of, rebased.
type LaneMerging struct {
	Lane   string `json:"lane"`
	Of     string `json:"of"`
	Commit string `json:"commit"`
	Onto   string `json:"onto"`
}

// LanePublished names a lane's pull request.
type LanePublished struct {
	Lane   string `json:"lane"`
	Number int    `json:"number"`
	URL    string `json:"url"`
	// Branch is its head. Foreign is set if tenon did not open it, and so will not merge it.
	Branch  string `json:"branch,omitempty"`
	Foreign bool   `json:"foreign,omitempty"`
	// Commit is the one that it was opened with.
	Commit string `json:"commit,omitempty"`
}

// The causes for which a lane ends, beside those of its run.
const (
	CauseConflict  Cause = "conflict"
	CauseSensitive Cause = "sensitive"
	CauseCI        Cause = "ci"
	CauseMerge     Cause = "merge"
	CauseNeeds     Cause = "needs"
	CauseStopped   Cause = "stopped"
	CauseDeclined  Cause = "declined"
	CauseReverted  Cause = "reverted"
	CauseRounds    Cause = "rounds"
	// CauseUntrusted is an issue that someone without write access has edited since it was labelled.
	CauseUntrusted Cause = "untrusted"
)

// LaneEnded gives a lane's paths back. A blocked lane is an item of the inbox.
type LaneEnded struct {
	Lane   string     `json:"lane"`
	Status LaneStatus `json:"status"`
	Cause  Cause      `json:"cause,omitempty"`
	Reason string     `json:"reason,omitempty"`
	// Commit holds the change: on main if it is merged, and otherwise on the lane's branch.
	Commit string `json:"commit,omitempty"`
	// Passing is set when the cause is temporary, so that a resume should try again.
	Passing bool `json:"passing,omitempty"`
	// Decision is what a blocked lane's author asks.
	Decision *Decision `json:"decision,omitempty"`
}

// LaneDecided logs a decision that a lane's author took, for a person to look at.
type LaneDecided struct {
	Lane     string   `json:"lane"`
	Decision Decision `json:"decision"`
}

// ItemAnswered holds a person's answer to an item of the inbox.
type ItemAnswered struct {
	Item   string `json:"item"`
	Answer string `json:"answer"`
	// Accepts lists the ids and kinds of the findings that the answer accepts. Waives is set if it lifts what the lane's kind requires too.
	Accepts []string `json:"accepts,omitempty"`
	Waives  bool     `json:"waives,omitempty"`
	// FollowsUp is set in place of Item for a message to a lane that has landed. Such an answer is stored as a new task.
	FollowsUp string `json:"follows_up,omitempty"`
}

// MainChecked says whether a commit of main that the loop did not make is red.
type MainChecked struct {
	Commit string `json:"commit"`
	// Broken describes what passed when the loop began and fails there.
	Broken []string `json:"broken,omitempty"`
}

// LoopReleased says that main was tagged, and the tag pushed if the loop pushes.
type LoopReleased struct {
	Tag    string `json:"tag"`
	Commit string `json:"commit"`
}

// LoopEnded holds the report. A resume or an answer may take the loop up again.
type LoopEnded struct {
	LoopReport
}

// LoopReport is how a loop stands.
type LoopReport struct {
	Loop   string `json:"loop"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// ReasonIsTally is set if Reason only counts the lanes that did not land.
	ReasonIsTally bool `json:"reason_is_tally,omitempty"`
	// Lanes and Inbox are never nil.
	Lanes []LaneReport `json:"lanes"`
	Inbox []InboxItem  `json:"inbox"`
	// Requirements trace each item of the SRDs.
	Requirements []Trace   `json:"requirements,omitempty"`
	Main         string    `json:"main"`
	Merge        MergeMode `json:"merge"`
	Usage        Usage     `json:"usage"`
	// CostUSD is nil when that of any run is not known.
	CostUSD *float64 `json:"cost_usd"`
	// AssumedUSD takes its place then, as in Spend.
	AssumedUSD float64 `json:"assumed_usd,omitempty"`
	MaxCostUSD float64 `json:"max_cost_usd"`
	// DailyUSD is set for a loop that stands by. MaxCostUSD is then what it may have spent by the end of the day.
	DailyUSD float64 `json:"daily_usd,omitempty"`
	// CeilingUSD, if set, is what MaxCostUSD may grow to as tasks are added.
	CeilingUSD float64   `json:"ceiling_usd,omitempty"`
	Started    time.Time `json:"started"`
}

// LaneReport is how a lane stands.
type LaneReport struct {
	ID     string     `json:"id"`
	Title  string     `json:"title"`
	Status LaneStatus `json:"status"`
	Branch string     `json:"branch"`
	// Run is the newest of its runs, or empty.
	Run    string `json:"run"`
	PRURL  string `json:"pr_url,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Stage, Proof and Review are the newest of that run's.
	Stage  string   `json:"stage,omitempty"`
	Proof  Verdict  `json:"proof,omitempty"`
	Review Judgment `json:"review,omitempty"`
	// ProofOutdated and ReviewOutdated are set if the run's files have changed since.
	ProofOutdated  bool `json:"proof_outdated,omitempty"`
	ReviewOutdated bool `json:"review_outdated,omitempty"`
	// StackedOn names the lanes whose work a ready lane's branch holds too, as they were not merged when it began.
	StackedOn []string `json:"stacked_on,omitempty"`
	Salvaged  bool     `json:"salvaged,omitempty"`
	Locks     []string `json:"locks,omitempty"`
	CostUSD   *float64 `json:"cost_usd"`
	// Concern is the planner's objection to the task, as in Task.
	Concern string `json:"concern,omitempty"`
	// Caveats are what its authors said that they left undone or assumed. They are claims, not evidence.
	Caveats []string `json:"caveats,omitempty"`
	// MinorFindings are those with which its newest review approved it, worst first.
	MinorFindings []Comment `json:"minor_findings,omitempty"`
}

// InboxItem is something that waits for a person.
type InboxItem struct {
	// ID is "D-" and a number, and never changes.
	ID     string    `json:"id"`
	Lane   string    `json:"lane"`
	Filed  time.Time `json:"filed"`
	Cause  Cause     `json:"cause"`
	Reason string    `json:"reason,omitempty"`
	// Decided is set when the author went on with the decision's recommendation. Any other item blocks its lane.
	Decision *Decision `json:"decision,omitempty"`
	Decided  bool      `json:"decided,omitempty"`
	// Closed is set once it has an answer, or its lane has gone on without one.
	Closed bool   `json:"closed,omitempty"`
	Answer string `json:"answer,omitempty"`
}

// Trace leads from a requirement to what fulfils it.
type Trace struct {
	Requirement string   `json:"requirement"`
	Done        bool     `json:"done"`
	Tasks       []string `json:"tasks"`
	Commits     []string `json:"commits"`
	// Tests fail without those commits, and pass with them.
	Tests []string `json:"tests"`
}

// Type implements Body.
func (*LoopStarted) Type() string { return "loop.started" }

// Type implements Body.
func (*LoopResumed) Type() string { return "loop.resumed" }

// Type implements Body.
func (*PlannerStarted) Type() string { return "loop.planning" }

// Type implements Body.
func (*LoopPlanned) Type() string { return "loop.planned" }

// Type implements Body.
func (*LaneStarted) Type() string { return "lane.started" }

// Type implements Body.
func (*LaneClaimed) Type() string { return "lane.claimed" }

// Type implements Body.
func (*LaneApproved) Type() string { return "lane.approved" }

// Type implements Body.
func (*LaneHandedOver) Type() string { return "lane.handed_over" }

// Type implements Body.
func (*LaneMerging) Type() string { return "lane.merging" }

// Type implements Body.
func (*LanePublished) Type() string { return "lane.published" }

// Type implements Body.
func (*LaneEnded) Type() string { return "lane.ended" }

// Type implements Body.
func (*LaneDecided) Type() string { return "lane.decided" }

// Type implements Body.
func (*ItemAnswered) Type() string { return "inbox.answered" }

// Type implements Body.
func (*MainChecked) Type() string { return "main.checked" }

// Type implements Body.
func (*LoopEnded) Type() string { return "loop.ended" }

// Type implements Body.
func (*LoopReleased) Type() string { return "loop.released" }

// LoopHeld says what keeps a loop on a cluster from starting lanes. With no reason, nothing does any more.
type LoopHeld struct {
	Reason string `json:"reason"`
	// Stopping is set once a person has stopped the loop, and stays set until its end.
	Stopping bool `json:"stopping,omitempty"`
}

// Type implements Body.
func (*LoopHeld) Type() string { return "loop.held" }

// OpensPulls reports whether changes land through pull requests.
func (m MergeMode) OpensPulls() bool { return m == MergePR || m == MergePRAuto }
