// Package role is what a served planner says to its executor and its critic.
//
//	peer := role.NewPeer(role.Executor, url, token, transport)
//	status, err := peer.Look(ctx, call) // ErrNoJob before peer.Start(ctx, call, job)
//
// A job is named by its key, so a planner that has lost an answer, or its memory, finds the same job again.
package role

import (
	"crypto/sha256"
	"fmt"

	"github.com/tenon/tenon/event"
)

// The roles.
const (
	Planner  = "planner"
	Executor = event.ByExecutor
	Critic   = event.ByCritic
)

// TakesJobs reports whether a server of that role works for a planner.
func TakesJobs(role string) bool { return event.IsPeer(role) }

// Job is the body of POST /v1/jobs.
type Job struct {
	// Role is the one that the planner takes the server for.
	Role string `json:"role"`
	Task string `json:"task"`
	// Base is the commit that the change is measured from. Work holds the change so far, and is empty with none.
	Base string `json:"base"`
	Work string `json:"work,omitempty"`
	// The server's own limits hold where they are lower.
	MaxCostUSD float64 `json:"max_cost_usd,omitempty"`
	MaxTokens  int64   `json:"max_tokens,omitempty"`
	// Require and Check are those of the planner's proof. The server's own check comes first.
	Require event.Verdict `json:"require,omitempty"`
	Check   string        `json:"check,omitempty"`
	Rules   *Rules        `json:"rules,omitempty"`
}

// Rules are those of a lane's rules that bind its author.
type Rules struct {
	Task    string         `json:"task"`
	Paths   []string       `json:"paths"`
	Kind    event.TaskKind `json:"kind,omitempty"`
	TDD     bool           `json:"tdd,omitempty"`
	Decides bool           `json:"decides,omitempty"`
}

// Status is how a job stands.
type Status struct {
	Role    string        `json:"role"`
	Version string        `json:"version"`
	Receipt event.Receipt `json:"receipt"`
	// Commit holds the files that an executor's job ended with, whether or not it succeeded.
	Commit string `json:"commit,omitempty"`
	// Gated is set when the server's blueprint sends a failed proof back to its model, so that one which it ends with is final.
	Gated bool `json:"gated,omitempty"`
}

// Ended reports whether the job has come to an end by itself.
func (s Status) Ended() bool {
	return s.Receipt.Status == event.Succeeded || s.Receipt.Status == event.Failed
}

// JobID is the id of the run that the job with this Idempotency-Key is.
func JobID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("j%x", sum[:8])
}
