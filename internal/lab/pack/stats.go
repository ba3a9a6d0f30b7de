package pack

// Stats sizes an application, and says how much of it is its own. A shared blueprint is a built-in one or the catalog's.
type Stats struct {
	Name  string      `json:"name"`
	Roles []RoleStats `json:"roles"`
	// Files and Bytes add up the roles', so a file in two shards counts twice.
	Files int `json:"files"`
	Bytes int `json:"bytes"`
	// Ownership is "composition" if the application contributes no agent, and otherwise "agent-owning".
	Ownership string `json:"ownership"`
	// AgentsContributed counts its own blueprints that extend nothing, and CompositionWrappers the others.
	AgentsContributed   int `json:"agents_contributed"`
	CompositionWrappers int `json:"composition_wrappers"`
	// CanonicalReferences counts the shared blueprints that its files and roles name. CanonicalRoles are or extend a shared one.
	CanonicalReferences int      `json:"canonical_references"`
	CanonicalRoles      []string `json:"canonical_roles"`
	// ServingProfiles counts the different blueprints that ServingRoles start from.
	ServingProfiles    int      `json:"serving_profiles"`
	ServingRoles       []string `json:"serving_roles"`
	ProfileFreeRuntime bool     `json:"profile_free_runtime"`
}

// RoleStats sizes one shard.
type RoleStats struct {
	Role       string `json:"role"`
	Profile    string `json:"profile"`
	Files      int    `json:"files"`
	Bytes      int    `json:"bytes"`
	ConfigMaps int    `json:"config_maps"`
}

// Stats counts what the package holds.
func (p *Package) Stats() Stats {
	stats := Stats{Name: p.app.name, Ownership: "composition", CanonicalRoles: []string{}, ServingRoles: Roles(), ProfileFreeRuntime: true}
	own := map[string]*file{}
	shared := map[string]bool{}
	entries := map[string]bool{}
	for _, s := range p.shards {
		role := RoleStats{Role: s.role, Profile: s.profile, Files: len(s.files), ConfigMaps: len(partition(s.files))}
		for _, f := range s.files {
			role.Bytes += len(f.content)
			if f.blueprint && f.root == p.app.catalog {
				shared[f.source] = true
			} else if f.blueprint {
				own[f.source] = f
			}
		}
		for _, name := range s.builtins {
			shared[name] = true
		}
		if p.buildsOnShared(s.entry) {
			stats.CanonicalRoles = append(stats.CanonicalRoles, s.role)
		}
		entries[s.profile] = true
		stats.Roles = append(stats.Roles, role)
		stats.Files += role.Files
		stats.Bytes += role.Bytes
	}
	for _, f := range own {
		if !f.extends {
			stats.AgentsContributed++
		}
	}
	stats.CompositionWrappers = len(own) - stats.AgentsContributed
	stats.CanonicalReferences = len(shared)
	stats.ServingProfiles = len(entries)
	if stats.AgentsContributed > 0 {
		stats.Ownership = "agent-owning"
	}
	return stats
}

// buildsOnShared reports whether a blueprint is a shared one or extends one. Nil stands for a built-in blueprint.
func (p *Package) buildsOnShared(f *file) bool {
	return f == nil || f.root == p.app.catalog || f.extends && p.buildsOnShared(f.parent)
}
