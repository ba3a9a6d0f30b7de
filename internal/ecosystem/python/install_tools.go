package python

import (
	"maps"
	"slices"
	"strings"
)

// hatchEnv is one of Hatch's environments. Its lists may also hold tables, which pip could not use.
type hatchEnv struct {
	Dependencies      []any
	ExtraDependencies []any `toml:"extra-dependencies"`
	Features          []string
	Groups            []string       `toml:"dependency-groups"`
	Variables         map[string]any `toml:"env-vars"`
}

// hatchSettings are those of hatch.toml, or of its table in pyproject.toml.
type hatchSettings struct{ Envs map[string]hatchEnv }

// namesIndex reports whether an environment's variables send its installer to a package source of their own.
func (h hatchSettings) namesIndex() bool {
	for _, env := range h.Envs {
		for name := range env.Variables {
			if strings.Contains(name, "INDEX") || strings.Contains(name, "FIND_LINKS") {
				return true
			}
		}
	}
	return false
}

// testEnv returns the environment in which Hatch runs tests. All but its built-in one start from the default.
func (h hatchSettings) testEnv() hatchEnv {
	if builtIn, ok := h.Envs["hatch-test"]; ok {
		return builtIn
	}
	env := h.Envs["default"]
	for _, name := range chosen(h.Envs) {
		own := h.Envs[name]
		env.Dependencies = slices.Concat(env.Dependencies, own.Dependencies, own.ExtraDependencies)
		env.Features = slices.Concat(env.Features, own.Features)
		env.Groups = slices.Concat(env.Groups, own.Groups)
	}
	return env
}

// toolRequirements returns the requirements and extras that the tests get from the settings of uv, Rye, PDM, Poetry, Hatch
// or tox, none of which pip reads.
func (p *pythonProject) toolRequirements() (requirements, extras []string) {
	tool := p.entries.Tool
	requirements = slices.Concat(tool.Uv.DevDependencies, tool.Rye.DevDependencies)
	for _, group := range chosen(tool.Pdm.DevDependencies) {
		requirements = append(requirements, tool.Pdm.DevDependencies[group]...)
	}
	if tool.Poetry != nil {
		requirements = append(requirements, poetryRequirements(tool.Poetry.DevDependencies)...)
		for _, group := range chosen(tool.Poetry.Group) {
			requirements = append(requirements, poetryRequirements(tool.Poetry.Group[group].Dependencies)...)
		}
	}
	hatch := tool.Hatch.testEnv()
	for _, entry := range slices.Concat(hatch.Dependencies, hatch.ExtraDependencies) {
		if requirement, isText := entry.(string); isText {
			requirements = append(requirements, requirement)
		}
	}
	for _, group := range hatch.Groups {
		requirements = append(requirements, p.groupRequirements(group, len(p.entries.Groups))...)
	}
	tox := readTox(p.tree, p.dir).env("py")
	requirements = slices.DeleteFunc(append(requirements, tox.entries("deps")...), func(requirement string) bool {
		// An option or a placeholder means something only to its own tool.
		return strings.HasPrefix(requirement, "-") || strings.Contains(requirement, "{")
	})
	return requirements, slices.Concat(hatch.Features, tox.entries("extras"))
}

// poetryRequirements writes a table of Poetry's for pip. It leaves out what comes from elsewhere than the index, and of a
// range such as ^1.2 it keeps the lower bound.
func poetryRequirements(table map[string]any) (requirements []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		version, isPlain := table[name].(string)
		details, _ := table[name].(map[string]any)
		switch {
		case isPlain && strings.HasPrefix(version, "^") && !strings.ContainsAny(version, "|,"):
			requirements = append(requirements, name+">="+version[1:])
		case isPlain, details["version"] != nil && details["source"] == nil:
			requirements = append(requirements, name)
		}
	}
	return requirements
}
