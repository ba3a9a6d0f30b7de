package event

// Strength says how well the tests would notice a fault in a change. tenon breaks the changed code in small ways, and runs
// the tests that reach each breakage.
type Strength struct {
	// Unmeasured, if set, says why no breakage was tried. It is a phrase, such as "it is turned off".
	Unmeasured string `json:"unmeasured,omitempty"`
	// OutOfTime is set if the time ran out before every changed function was judged.
	OutOfTime bool `json:"out_of_time,omitempty"`

	// Lines counts the changed lines that can run, and Reached those that a test ran. Both leave out the files for which
	// that cannot be told.
	Lines   int `json:"lines"`
	Reached int `json:"reached"`
	// Breakages counts the breakages of the change that showed something, and Noticed those that made a test fail.
	Breakages int `json:"breakages"`
	Noticed   int `json:"noticed"`
	// Tried counts every breakage that was run, also one that only crashed or that was made to compare old and new tests.
	Tried int `json:"tried"`
	// Functions counts the changed functions, and Judged those that are known to be noticed or untested.
	Functions int `json:"functions"`
	Judged    int `json:"judged"`

	// Gaps are the places that the tests leave open, the most telling first. They change no verdict.
	Gaps    []Gap   `json:"gaps,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Gap is a place in the changed code where a fault would go unseen.
type Gap struct {
	Kind GapKind `json:"kind"`
	// File is relative to the top of the repository. The lines are those of the new tree, both included.
	File    string `json:"file"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	// Message follows the place, as in "with `<=` made `<`, no test fails".
	Message string `json:"message"`
	// Code is the first line, unless that is long.
	Code string `json:"code,omitempty"`
}

// GapKind says how the tests leave a place open.
type GapKind string

// The kinds of gaps.
const (
	// Unnoticed means that a test runs the place, and none fails when it is broken.
	Unnoticed GapKind = "unnoticed"
	// Unreached means that no test runs the lines.
	Unreached GapKind = "unreached"
)
