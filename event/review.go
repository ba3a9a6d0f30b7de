package event

// Review is a fresh model's judgment of one tree.
type Review struct {
	// Verdict is what counts: an approval with a P0 or P1 finding is stored as a request for changes.
	Verdict  Judgment  `json:"verdict"`
	Summary  string    `json:"summary"`
	Findings []Comment `json:"findings"`
	Tree     string    `json:"tree"`
	Model    string    `json:"model"`
	// Round counts reviews from 1. Parts is how many reviewers a large diff was shared among.
	Round int `json:"round"`
	Parts int `json:"parts"`
}

// ReviewOpened starts a fresh conversation, with all that it is told of the change.
type ReviewOpened struct {
	Tree string `json:"tree"`
	// Part counts from 1 to Parts. Each part of the diff has at most Limit bytes.
	Part  int    `json:"part"`
	Parts int    `json:"parts"`
	Limit int    `json:"limit"`
	Diff  string `json:"diff"`
	Proof string `json:"proof_text"`
	// LaterBytes is the size of the parts after this one.
	LaterBytes int `json:"later_bytes,omitempty"`
	// Bulk names the new files of one folder, if they make up most of the diff.
	Bulk string `json:"bulk,omitempty"`
	// OldCode, if set, is a folder with the changed files as they were at the start.
	OldCode string `json:"old_code,omitempty"`
}

// VerdictGiven is a reviewer's own answer on one part.
type VerdictGiven struct {
	Verdict  Judgment  `json:"verdict"`
	Summary  string    `json:"summary"`
	Findings []Comment `json:"findings,omitempty"`
	Accept   []Reason  `json:"accept,omitempty"`
}

// Reason says why the task asks for what a proof's finding points at.
type Reason struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// ReviewFinished holds the verdict on the whole change.
type ReviewFinished struct {
	Review Review `json:"review"`
}

// Judgment is a review in one word.
type Judgment string

// The judgments, from the best to the worst.
const (
	Approve        Judgment = "approve"
	RequestChanges Judgment = "request_changes"
	Blocked        Judgment = "block"
)

// Comment is one of a reviewer's findings.
type Comment struct {
	// Severity is P0, the worst, to P3.
	Severity string `json:"severity"`
	Note     string `json:"note"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Worktree is a checkout of its own that a run works in.
type Worktree struct {
	// Origin is the user's folder, and Path the top of the worktree.
	Origin string `json:"origin"`
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// Base is the commit that the branch starts from, or empty in a repository with none.
	Base string `json:"base,omitempty"`
	// Unseen counts the user's uncommitted files, which the worktree does not have.
	Unseen int `json:"unseen,omitempty"`
	// Commit is the run's commit on the branch, once there is one.
	Commit string `json:"commit,omitempty"`
}

// Committed says that a worktree's branch holds the tree.
type Committed struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// IgnoredSaved records what checkpoints leave out: the files that git ignores, and the permissions of all files.
// There is one when a run starts, and one whenever these are found to have changed.
type IgnoredSaved struct {
	Tree string `json:"tree"`
	// Unsaved names the files and folders that are too large, which an undo cannot restore.
	Unsaved []string `json:"unsaved,omitempty"`
	// Modes is the id of a blob that lists the unusual permissions, or empty if they were not recorded.
	Modes string `json:"modes,omitempty"`
	// Outside is set when what differs from the last record is not the run's work. Changed then names the first such files.
	Outside bool     `json:"outside,omitempty"`
	Changed []string `json:"changed,omitempty"`
	// Unsure is set with Outside if the run may have changed those files first.
	Unsure bool `json:"unsure,omitempty"`
}
