package config

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

var builtinProviders = []string{"anthropic", "openai", "gemini", "ollama", "openrouter", "bedrock", "vertex", "azure"}

func (f *fileReader) readProviders(v *tomldoc.Value) {
	given := map[string]bool{}
	for _, entry := range f.Entries(v) {
		name := providerName(entry.Key)
		if f.reportSecret(entry) || f.reportMisplaced(entry) || !f.Expect(entry, tomldoc.Table) {
			continue
		}
		if given[name] {
			f.Error(entry.Place, "duplicate-key", "google and gemini are the same provider", "keep one of the two tables")
		}
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }) {
			f.Error(entry.Place, "bad-name", "a provider's name must be one word with no slash", "use letters, digits, _ and -")
		}
		given[name] = true
		put(&f.settings.Providers, name, f.provider(entry))
		if !slices.Contains(builtinProviders, name) {
			f.requireServer(name, entry)
		}
	}
}

func (f *fileReader) provider(v *tomldoc.Value) Provider {
	t := f.Fields(v)
	p := Provider{
		Kind:    f.Choice(t.Get("kind"), "", "chat", "anthropic", "responses", "gemini", "ollama"),
		Headers: f.headers(t.Get("headers")),
	}
	p.BaseURL, _ = parsed(f, t.Get("base_url"), parseBaseURL)
	p.APIKeyEnv, _ = parsed(f, t.Get("api_key_env"), parseVariableName)
	p.ContextWindow, _ = parsed(f, t.Get("context_window"), parseCount[int])
	p.MaxOutput, _ = parsed(f, t.Get("max_output"), parseCount[int])
	p.IdleTimeout, _ = parsed(f, t.Get("idle_timeout"), parseDuration)
	f.finish(t)
	return p
}

// requireServer checks that a provider which is not built in says what and where it is.
func (f *fileReader) requireServer(name string, v *tomldoc.Value) {
	if v.Get("kind") == nil {
		fix := `add kind = "chat" for a Chat Completions server`
		if near := tomldoc.Suggest(name, builtinProviders); near != "" {
			fix = `did you mean "` + near + `"? If not, ` + fix
		}
		f.Error(v.Place, "missing-key", "a provider that is not built in needs a kind", fix)
	}
	if v.Get("base_url") == nil {
		f.Error(v.Place, "missing-key", "a provider that is not built in needs an address", `add base_url = "https://HOST/v1"`)
	}
}

func (f *fileReader) headers(v *tomldoc.Value) map[string]string {
	var headers map[string]string
	for _, entry := range f.Entries(v) {
		if f.reportMisplaced(entry) {
			continue
		}
		value := f.Text(entry)
		if !tomldoc.IsBare(strings.ReplaceAll(entry.Key, ".", "")) || strings.ContainsFunc(value, unicode.IsControl) {
			f.Error(entry.Place, "bad-value", "HTTP does not allow this header", "use letters, digits and dashes in its name, and one line as its value")
		}
		put(&headers, entry.Key, value)
	}
	return headers
}

// parseBaseURL reads a web address. Its error does not repeat a bad one, which may contain a password.
func parseBaseURL(text string) (string, error) {
	u, err := url.Parse(text)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
	if !isWeb || strings.ContainsFunc(text, unicode.IsSpace) {
		return "", errors.New(`not a web address; write it in full, such as "http://localhost:8000/v1"`)
	}
	return text, nil
}

// parseVariableName reads the name of an environment variable. Its error does not repeat a bad one, which is often the key itself.
func parseVariableName(text string) (string, error) {
	name := strings.Trim(text, "${}%")
	looksLikeKey := len(name) > 30 && name != strings.ToUpper(name) && name != strings.ToLower(name)
	if !tomldoc.IsBare(name) || strings.Contains(name, "-") || unicode.IsDigit(rune(name[0])) || looksLikeKey {
		return "", errors.New(`not the name of an environment variable; put the key in a variable and give its name, such as "MY_API_KEY"`)
	}
	return name, nil
}
