package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/tenon/tenon/internal/files/textfile"
)

// maxSettingsBytes is the most that is read of a settings file. It allows for Claude Code's state file, which grows
// with use.
const maxSettingsBytes = 64 << 20

// readSettings returns the text of a user's file, which is empty if there is none.
func readSettings(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := textfile.Read(path, maxSettingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text, err
}

// readJSON reads an object, with comments and trailing commas allowed. The map is never nil.
func readJSON(path string) (map[string]any, error) {
	text, err := readSettings(path)
	plain := jsonc.ToJSON([]byte(text))
	if err != nil || strings.TrimSpace(string(plain)) == "" {
		return map[string]any{}, err
	}
	var object map[string]any
	if err := json.Unmarshal(plain, &object); err != nil || object == nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		}
		return map[string]any{}, fmt.Errorf("%s:%d is not a valid JSON object; mend the file or remove it", path, line)
	}
	return object, nil
}

// pick returns the entries whose key matches a pattern, which may end in "*".
func pick(object map[string]any, patterns ...string) map[string]any {
	kept := map[string]any{}
	for key, value := range object {
		if (environment{}).matches(patterns, key) {
			kept[key] = value
		}
	}
	return kept
}

// tableAt follows keys through nested objects. It returns nil where there is none.
func tableAt(object map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		object, _ = object[key].(map[string]any)
	}
	return object
}

func textAt(object map[string]any, key string) string {
	text, _ := object[key].(string)
	return text
}

// secretsIn returns the long strings that stand under a key that is named like a secret.
func secretsIn(value any, underSecret bool) (secrets []string) {
	const minTokenLength = 16
	switch v := value.(type) {
	case string:
		if underSecret && len(v) >= minTokenLength {
			return []string{v, strings.TrimPrefix(v, "Bearer ")}
		}
	case map[string]any:
		for key, item := range v {
			secrets = append(secrets, secretsIn(item, underSecret || isSecretKey(key))...)
		}
	}
	return secrets
}

// isSecretKey reports whether a key of a settings file is named like a secret.
func isSecretKey(key string) bool {
	key = strings.ToLower(key)
	isAPIKey := strings.HasSuffix(key, "apikey") || strings.HasSuffix(key, "api_key")
	return isAPIKey || key == "authorization" || strings.Contains(key, "token") || strings.Contains(key, "secret")
}
