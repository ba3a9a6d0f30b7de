package sandbox

import (
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// environ is the user's environment, sorted by what commands may have of it. Its lists hold NAME=value entries.
type environ struct {
	// given is what commands get.
	given []string
	// allowed are those of them that are secret, and that the setting allow_env lets through.
	allowed []string
	// withheld are those that commands lack, or get without a login. A provider's key is here without its value.
	withheld []string
}

func newEnviron(o Options) environ {
	var e environ
	e.given, e.withheld = secret.Withhold(o.Environ, func(name string) bool { return covers(o.Settings.AllowEnv, name) })
	var secrets []string
	if len(o.Settings.AllowEnv) > 0 {
		_, secrets = secret.Withhold(o.Environ, func(string) bool { return false })
	}
	for _, entry := range o.Environ {
		name := nameOf(entry)
		isNamed := slices.Contains(o.Settings.AllowEnv, name)
		if isNamed || (covers(o.Settings.AllowEnv, name) && slices.Contains(secrets, entry)) {
			e.allowed = append(e.allowed, entry)
		}
	}
	slices.Sort(e.allowed)
	for _, name := range o.Removed {
		e.withheld = append(e.withheld, name+"=")
	}
	return e
}

// covers reports whether one of the patterns, which may end in "*", names a variable.
func covers(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		stem, open := strings.CutSuffix(pattern, "*")
		start := name
		if open {
			start = name[:min(len(name), len(stem))]
		}
		return start == stem || (runtime.GOOS == "windows" && strings.EqualFold(start, stem))
	})
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

func namesOf(entries []string) (names []string) {
	for _, entry := range entries {
		names = append(names, nameOf(entry))
	}
	return names
}

// Secrets returns the values to mask of the variables that commands get from the env file and through allow_env.
func (c *Confiner) Secrets() []string {
	return slices.Concat(dotenv.Secrets(c.variables), secret.Values(c.environ.allowed))
}

// WithheldSecrets returns the values to mask of the variables that commands do not get, and of those that the shells'
// start-up files set. A file may hold them too.
func (c *Confiner) WithheldSecrets() []string {
	return secret.Distinctive(slices.Concat(c.environ.withheld, c.startupVariables()))
}

// AllowedNames lists the variables that allow_env lets through.
func (c *Confiner) AllowedNames() []string { return namesOf(c.environ.allowed) }

// WithheldNames lists the variables that commands lack, or get without a login.
func (c *Confiner) WithheldNames() []string { return namesOf(c.environ.withheld) }

// withoutWithheld takes the secrets out of entries that were made from withheld variables, such as a longer GOPROXY.
func (e environ) withoutWithheld(entries []string) []string {
	withheld := namesOf(e.withheld)
	kept, _ := secret.Withhold(entries, func(name string) bool { return !slices.Contains(withheld, name) })
	return kept
}

func (c *Confiner) envFileSets(name string) bool {
	return slices.ContainsFunc(c.variables, func(v dotenv.Variable) bool { return v.Name == name })
}

// passesVariablesOf reports whether a file is the env file.
func (c *Confiner) passesVariablesOf(file string) bool {
	return c.settings.EnvFile != "" && resolve(c.settings.EnvFile) == resolve(file)
}
