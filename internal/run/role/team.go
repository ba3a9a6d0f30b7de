package role

import "github.com/tenon/tenon/internal/engine/blueprint"

// Team is a process's place among the served roles. The zero value works alone.
type Team struct {
	Role string
	// Peers are a planner's, by role. It does the part of one that it lacks itself.
	Peers map[string]*Peer
	// Planner, if set, plans in place of the built-in blueprint.
	Planner *blueprint.Blueprint
}
