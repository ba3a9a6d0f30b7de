package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// finish reports the keys of a table that were not read. Most are warnings, so
// that a file written for a later tenon still works. A key that looks like a
// limit, a permission or a secret is an error.
func (f *fileReader) finish(t *tomldoc.Fields) {
	for _, v := range t.Unknown() {
		if !f.reportSecret(v) && !f.reportMisplaced(v) && !f.reportMisspelt(v, t.Known()) {
			f.WarnUnknown(v, t.Known())
			f.findLost(v.Items)
		}
	}
}

// findLost looks for limits and secrets in a table that is ignored, such as [limits].
func (f *fileReader) findLost(entries []*tomldoc.Value) {
	for _, v := range entries {
		if !f.reportSecret(v) && !f.reportMisplaced(v) && !f.reportMisspelt(v, nil) {
			f.findLost(v.Items)
		}
	}
}

// protectiveKeys lists the keys whose loss would lift a limit, or send the user's code to another server.
func (f *fileReader) protectiveKeys() []string {
	keys := []string{"tool_permissions", "allow_seed_commands", "security", "providers", "base_url", "api_key_env", "prices"}
	for _, o := range f.options {
		if o.protects {
			keys = append(keys, o.Key)
		}
	}
	return keys
}

// reportMisplaced catches a limit that was added at the end of a file, and so fell into its last table.
func (f *fileReader) reportMisplaced(v *tomldoc.Value) bool {
	key, ok := tomldoc.Match(v.Key, f.protectiveKeys())
	if ok {
		f.Error(v.Place, "misplaced-key", "the key has no effect here, so the setting would be lost", placeOf(key))
	}
	return ok
}

func placeOf(key string) string {
	switch key {
	case "allow_seed_commands":
		return "put it under [security]"
	case "base_url", "api_key_env":
		return "put it under [providers.NAME]"
	case "tool_permissions", "security", "providers", "prices":
		return "write the header as [" + key + "]"
	}
	return "move it above the first [table]"
}

func (f *fileReader) reportMisspelt(v *tomldoc.Value, known []string) bool {
	near := otherNameFor(tomldoc.Fold(v.Key))
	if near == "" {
		near = tomldoc.Suggest(v.Key, slices.Concat(known, f.protectiveKeys()))
	}
	if !slices.Contains(f.protectiveKeys(), near) {
		return false
	}
	fix := fmt.Sprintf("did you mean %q?", near)
	if !slices.Contains(known, near) {
		fix += " If so, " + placeOf(near)
	}
	f.Error(v.Place, "misspelt-key", "unknown key, too close to an important one to ignore", fix)
	return true
}

// otherNameFor maps what other programs call a limit to tenon's key.
func otherNameFor(key string) string {
	switch key {
	case "budget", "max_budget", "max_budget_usd", "budget_usd", "cost_limit", "max_spend", "max_usd", "max_price":
		return "max_cost"
	case "token_limit":
		return "max_tokens"
	case "max_turns", "max_steps", "max_iter", "max_iters":
		return "max_iterations"
	case "time_limit", "max_time", "max_duration":
		return "timeout"
	case "test", "tests", "test_command", "test_cmd", "check_command":
		return "check"
	case "permission", "tools":
		return "tool_permissions"
	}
	return ""
}

// reportSecret refuses a key written into the file, without repeating it.
func (f *fileReader) reportSecret(v *tomldoc.Value) bool {
	key := tomldoc.Fold(v.Key)
	secret := strings.HasSuffix(key, "api_key") || slices.Contains([]string{"apikey", "key", "token", "secret"}, key)
	if secret {
		f.Error(v.Place, "literal-key", "an API key does not belong in a settings file",
			`remove it, put the key in an environment variable, and name that under [providers.NAME] as api_key_env = "VARIABLE"`)
	}
	return secret
}
