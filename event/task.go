package event

import "strings"

// TaskKind says what a task must show to count as done.
type TaskKind string

// The kinds.
const (
	// CodeTask needs a test that fails without the change.
	CodeTask TaskKind = "code"
	// RefactorTask must leave the tests passing.
	RefactorTask TaskKind = "refactor"
	DocsTask     TaskKind = "docs"
	// AnyTask needs what a single run does. Only a loop gives it, to a change that nobody has planned.
	AnyTask TaskKind = "any"
	// TutorialTask has its steps run against the real tool.
	TutorialTask TaskKind = "tutorial"
)

// TaskKinds lists every kind of task.
func TaskKinds() []TaskKind { return []TaskKind{CodeTask, RefactorTask, DocsTask, TutorialTask} }

// Task is one item of a backlog or a plan.
type Task struct {
	// ID is safe as the last part of a branch's name.
	ID    string `json:"id"`
	Title string `json:"title"`
	Spec  string `json:"spec,omitempty"`
	// Background is more for its author to read, such as the documents of its feature. It can change without making it another task.
	Background string `json:"background,omitempty"`
	// Paths are the files and folders that it may change: clean, with slashes, from the project's folder. "." or none is all.
	Paths []string `json:"paths,omitempty"`
	// Needs are the ids of the tasks that must land first.
	Needs []string `json:"needs,omitempty"`
	// Locks name what only one process on the host may use at a time.
	Locks []string `json:"locks,omitempty"`
	// Kind is empty when the backlog gives none.
	Kind TaskKind `json:"kind,omitempty"`
	// Checks are commands that take the place of the project's.
	Checks []string `json:"checks,omitempty"`
	// Cuttable tasks run only on request.
	Cuttable bool `json:"cuttable,omitempty"`
	// Done ones are ticked off in the backlog, and satisfy the needs of others.
	Done bool `json:"done,omitempty"`
	// Requirements name the items of SRDs that it fulfils, as "SRD-ITEM".
	Requirements []string `json:"requirements,omitempty"`
	// Concern is the planner's objection to the task or to its place in the order. It is kept, and stops nothing.
	Concern string `json:"concern,omitempty"`
	// Issue is the number of the GitHub issue that it came from.
	Issue int `json:"issue,omitempty"`
}

// Brief is all that the author is told of the work: the spec, and then any background.
func (t Task) Brief() string {
	if t.Background == "" {
		return t.Spec
	}
	return strings.TrimLeft(t.Spec+"\n\n"+t.Background, "\n")
}
