package event

// These names can take the place of an agent CLI's in a stage. The first two are the peers of a served planner.
const (
	ByExecutor = "executor"
	ByCritic   = "critic"
	// ByProof reviews for a critic that has no model.
	ByProof = "proof"
)

// IsPeer reports whether an agent is another server. Its invocation is a job there, which stays open while the run
// is at rest, and goes on when the run does.
func IsPeer(agent string) bool { return agent == ByExecutor || agent == ByCritic }

// Casts reports whether the setup gives any stage to the agent.
func (s Setup) Casts(agent string) bool {
	for _, info := range s.Agents {
		if info.Agent == agent {
			return true
		}
	}
	return false
}
