package git

import (
	"os"
	"slices"
	"strings"
)

// settings returns the overrides of git's configuration. Of two for one key, the later counts.
func (r Runner) settings() []string {
	settings := []string{
		// These would start programs, some of which outlive git.
		"core.fsmonitor=", "gc.auto=0", "maintenance.auto=false",
		// A submodule has a configuration of its own, which a command may have written.
		"submodule.recurse=false",
		// An index that tenon writes is moved or copied, so it must not depend on other files or on its place.
		"core.splitIndex=false", "core.untrackedCache=false",
	}
	if !r.RealHooksPath {
		settings = append(settings, "core.hooksPath="+os.DevNull)
	}
	// Git looks for the next two files in the user's home even when it reads no configuration from there.
	if !r.UserConfig {
		settings = append(settings, "core.excludesFile="+os.DevNull)
	}
	if !r.readsUserAttributes() {
		settings = append(settings, "core.attributesFile="+os.DevNull)
	}
	return append(settings, r.Settings...)
}

func (r Runner) readsUserAttributes() bool { return r.UserConfig || r.UserAttributes }

// environment returns git's variables. Of two with one name, the later counts.
func (r Runner) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !r.inherits(name)
	})
	env = append(env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
	// Without optional locks, a command that only reads never rewrites the user's index.
	env = append(env, "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	if !r.UserConfig {
		env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	}
	if !r.readsUserAttributes() {
		env = append(env, "GIT_ATTR_NOSYSTEM=1")
	}
	if !r.LazyFetch {
		env = append(env, "GIT_NO_LAZY_FETCH=1")
	}
	return append(env, r.Env...)
}

// inherits reports whether git gets the variable of that name from this process.
func (r Runner) inherits(name string) bool {
	switch {
	case slices.Contains([]string{"GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS"}, name):
		return false // these lead to a person's screen
	case name == "GIT_EXEC_PATH":
		return true // some installations find git's own programs only by it
	case strings.HasPrefix(name, "GIT_CONFIG_"):
		return r.UserConfig
	case isCredential(name):
		return r.Credentials
	}
	// A hook or an alias that starts tenon passes down GIT_DIR, GIT_INDEX_FILE and others that name its own repository.
	return !strings.HasPrefix(name, "GIT_")
}

func isCredential(name string) bool {
	prefixes := []string{"GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSH", "GIT_SSL_", "GIT_LFS_"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
