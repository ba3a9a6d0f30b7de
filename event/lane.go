package event

// LaneRules are the rules that a loop sets for one of its runs.
type LaneRules struct {
	Loop string `json:"loop"`
	// Task is the id of the lane's task, and empty for a planner's run.
	Task string `json:"task,omitempty"`
	// Paths are all that the run may change, beside those that it claims.
	Paths []string `json:"paths,omitempty"`
	Kind  TaskKind `json:"kind,omitempty"`
	// TDD asks for a failing test before any other file is changed.
	TDD bool `json:"tdd,omitempty"`
	// Decides lets the author go on with its recommendation when it files a decision.
	Decides bool `json:"decides,omitempty"`
	// Runs are the lane's so far. One with no author takes its commit's words from an earlier one.
	Runs []string `json:"runs,omitempty"`
	// Subject and Trailer frame the commit's message. With no Subject, one is made from Title and Type in the history's style.
	Type    string `json:"type,omitempty"`
	Title   string `json:"title,omitempty"`
	Subject string `json:"subject,omitempty"`
	Trailer string `json:"trailer,omitempty"`
	// Known are the ids that a plan may need and may not reuse. Describe are those that it must hold, and no others.
	Known    []string `json:"known,omitempty"`
	Describe []string `json:"describe,omitempty"`
}

// PlanGiven holds a planner's answer, once that has been checked.
type PlanGiven struct {
	Tasks []Task `json:"tasks"`
}

// Decision is a choice that an author would not guess at. It can be answered from its own text.
type Decision struct {
	Question string   `json:"question"`
	Context  string   `json:"context"`
	Options  []Option `json:"options"`
	// Recommendation is the name of one of the options.
	Recommendation string `json:"recommendation"`
	Reason         string `json:"reason"`
	// Undo says how to take the recommendation back.
	Undo string `json:"undo"`
}

// Option is one answer to a Decision.
type Option struct {
	Name        string `json:"name"`
	Consequence string `json:"consequence"`
}

// DecisionFiled records a Decision that the author has filed.
type DecisionFiled struct {
	Decision Decision `json:"decision"`
}

// PathsClaimed says which of the files outside its paths a lane may change after all, as of one tree.
type PathsClaimed struct {
	Tree    string   `json:"tree"`
	Granted []string `json:"granted"`
}

// RedChecked holds the tests that fail on a tree in which only tests have changed.
type RedChecked struct {
	Tree    string   `json:"tree"`
	Failing []string `json:"failing"`
	// Unbuilt is set when the tests do not build there.
	Unbuilt bool `json:"unbuilt,omitempty"`
}

// TutorialRun says how the steps of the changed tutorials went, in a fresh copy of one tree.
type TutorialRun struct {
	Tree string `json:"tree"`
	// By is "author" or "reviewer".
	By    string `json:"by"`
	Steps int    `json:"steps"`
	// Transcript holds each command and what it printed.
	Transcript string `json:"transcript"`
	// Failure is empty when every step did as the text says.
	Failure string `json:"failure,omitempty"`
}

// Type implements Body.
func (*PlanGiven) Type() string { return "plan.given" }

// Type implements Body.
func (*DecisionFiled) Type() string { return "decision.filed" }

// Type implements Body.
func (*PathsClaimed) Type() string { return "paths.claimed" }

// Type implements Body.
func (*RedChecked) Type() string { return "red.checked" }

// Type implements Body.
func (*TutorialRun) Type() string { return "tutorial.run" }
