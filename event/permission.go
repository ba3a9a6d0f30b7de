package event

// Permission says whether a granted tool may run.
type Permission string

// The permissions, from the loosest to the strictest.
const (
	Allow Permission = "allow"
	Ask   Permission = "ask"
	Deny  Permission = "deny"
)

// Stricter returns the stricter of two permissions. The empty one yields to any other.
func (p Permission) Stricter(q Permission) Permission {
	for _, level := range []Permission{Deny, Ask, Allow} {
		if p == level || q == level {
			return level
		}
	}
	return ""
}
