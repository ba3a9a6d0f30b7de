package audit

import (
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/lab/pack"
)

// Report is the outcome of an audit.
type Report struct {
	// Passed is set when no finding is an error.
	Passed   bool               `json:"passed"`
	Errors   int                `json:"errors"`
	Warnings int                `json:"warnings"`
	Findings blueprint.Findings `json:"findings"`
	SRDs     int                `json:"srds"`
	Items    int                `json:"items"`
	Criteria []*Criterion       `json:"criteria"`
	Tests    []*Test            `json:"tests"`
	// Application is set if there is one, and each of its roles loaded from its shard.
	Application *pack.Stats `json:"application,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
}

// Criterion is a row of the trace: from items, through a criterion, to tests.
type Criterion struct {
	SRD   string   `json:"srd"`
	ID    string   `json:"id"`
	Items []string `json:"items"`
	// Tests are those claimed for it, but for planned ones.
	Tests []string `json:"tests"`
	// Evidenced is set when it has tests and all of them passed.
	Evidenced bool `json:"evidenced"`

	at place
}

// Test is a name that is claimed as evidence.
type Test struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Output is the end of a failure's message, the reason for a skip, or what may explain a missing test.
	Output string `json:"output,omitempty"`

	claimedAt []place
}

// Status is what became of a claimed test.
type Status string

// The statuses. Only Passed is evidence.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Missing Status = "missing"
	Planned Status = "planned"
)
