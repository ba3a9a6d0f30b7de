package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/textfile/plaintext"
)

var (
	scopes       = []string{string(event.Affected), string(event.Full)}
	requirements = []string{string(event.RequireNone), string(event.Clean), string(event.Partial), string(event.Proven)}
)

func proofOptions() []Option {
	return []Option{
		bind(Option{Key: "check", Usage: "`command` that runs the tests, in place of those detected", command: true, protects: true},
			func(s *Settings) *string { return &s.Check }, parseCommand, anyValue),
		bind(Option{Key: "build", Usage: "`command` that builds the project, in place of those detected", command: true},
			func(s *Settings) *string { return &s.Build }, parseCommand, anyValue),
		bind(Option{Key: "lint", Usage: "`command` that lints the project, in place of those detected", command: true},
			func(s *Settings) *string { return &s.Lint }, parseCommand, anyValue),
		bind(Option{Key: "check_timeout", Default: "1h", Usage: "longest `time` for one run of one check", protects: true},
			func(s *Settings) *time.Duration { return &s.CheckTimeout }, parseWait, lower),
		bind(Option{Key: "strength_time", Default: "auto", Usage: "most `time` spent on breaking the change to see whether its tests notice; 0 turns that off"},
			func(s *Settings) *time.Duration { return &s.StrengthTime }, parseStrengthTime, func(_, _ time.Duration) bool { return false }),
		bind(Option{Key: "scope", Default: "full", Choices: scopes, Usage: "`tests` of the last proof: affected or full"},
			func(s *Settings) *event.Scope { return &s.Scope }, parseScope, stricterOf(event.Affected, event.Full)),
		bindList(Option{Key: "accept", Choices: event.AcceptableKinds(), Usage: "accept the findings with this `id` or of this kind"},
			func(s *Settings) *[]string { return &s.Accept }, byComma, parseAccept, never),
		bind(Option{Key: "require", Choices: requirements, Usage: "least `verdict` that succeeds, from the weakest: none, clean, partial or proven", protects: true},
			func(s *Settings) *event.Verdict { return &s.Require }, parseRequire, stricterOf(event.RequireNone, "", event.Clean, event.Partial, event.Proven)),
		bindList(Option{Key: "keep_ignored", Usage: "ignored `path` that copies get though it would be left out, from the top of the repository"},
			func(s *Settings) *[]string { return &s.KeepIgnored }, byLine, parseKept, namesNoSecret),
		bindList(Option{Key: "flaky", Usage: "`name` of a test that fails by chance; a star stands for any text"},
			func(s *Settings) *[]string { return &s.Flaky }, byLine, parseTestName, never),
	}
}

func parseCommand(text string) (string, error) {
	if err := plaintext.CheckCommand(text); err != nil {
		return "", err
	}
	return text, nil
}

// AutoTime is the value of Settings.StrengthTime that leaves the time to tenon.
const AutoTime time.Duration = -1

func parseStrengthTime(text string) (time.Duration, error) {
	if tomldoc.Fold(text) == "auto" {
		return AutoTime, nil
	}
	return parseDuration(text)
}

func parseTestName(text string) (string, error) {
	if strings.Trim(text, "* ") == "" {
		return "", fmt.Errorf("%q would excuse every test; give a name as a proof prints it", text)
	}
	return text, nil
}

func parseChoice(text, what string, choices []string) (string, error) {
	choice, ok := tomldoc.Match(text, choices)
	if !ok {
		return "", fmt.Errorf("%q is not %s; %s", text, what, tomldoc.Advice(text, choices))
	}
	return choice, nil
}

func parseScope(text string) (event.Scope, error) {
	scope, err := parseChoice(text, "a scope", scopes)
	return event.Scope(scope), err
}

func parseRequire(text string) (event.Verdict, error) {
	if text == "" {
		return "", nil
	}
	verdict, err := parseChoice(text, "a verdict that can be required", requirements)
	return event.Verdict(verdict), err
}

func parseAccept(text string) (string, error) {
	kinds := event.AcceptableKinds()
	word := strings.ReplaceAll(tomldoc.Fold(text), "_", "-")
	fix := "give a finding's id, or one of these kinds: " + strings.Join(kinds, ", ")
	switch kind := event.FindingKind(word); {
	case kind.Acceptable(), isFindingID(word):
		return word, nil
	case kind.Fails():
		return "", fmt.Errorf("%q fails a proof, so it cannot be accepted; mend the change, or %s", text, fix)
	case kind == event.NotRun:
		return "", fmt.Errorf("%q cannot be accepted, as nothing is known of such a test; the finding names its cure", text)
	case slices.Contains([]event.FindingKind{event.Hollow, event.PreExisting, event.Flaky, event.AlreadySkipped}, kind):
		return "", fmt.Errorf("%q never stands against a change, so it needs no accepting; %s", text, fix)
	}
	if near := tomldoc.Suggest(text, kinds); near != "" {
		fix = fmt.Sprintf("did you mean %q? If not, %s", near, fix)
	}
	return "", fmt.Errorf("%q is neither a kind of finding nor an id; %s", text, fix)
}

// isFindingID reports whether a word is an f and hexadecimal digits.
func isFindingID(word string) bool {
	digits, ok := strings.CutPrefix(word, "f")
	return ok && digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
}

// parseKept reads a path below the top of the repository. As in .gitignore, a leading slash means that top.
func parseKept(text string) (string, error) {
	kept := path.Clean(strings.TrimPrefix(strings.ReplaceAll(text, `\`, "/"), "/"))
	first, _, _ := strings.Cut(kept, "/")
	if slices.Contains([]string{"", ".", "..", "~", ".git"}, strings.ToLower(first)) || strings.HasSuffix(first, ":") {
		return "", fmt.Errorf(`%q is not among the repository's files; name a file or folder from its top, such as "web/dist"`, text)
	}
	return kept, nil
}

// namesNoSecret passes a path that is neither a usual place for secrets nor a pattern that could match one.
func namesNoSecret(kept string) bool {
	secrets := []string{
		".env", ".env.*", "*.env", ".envrc", ".git", ".git-credentials", ".netrc", ".npmrc", ".pypirc", ".pgpass",
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".local", "*.pem", "*.key", "id_*", "*secret*", "*credential*",
	}
	for part := range strings.SplitSeq(strings.ToLower(kept), "/") {
		for _, pattern := range secrets {
			if matched, _ := path.Match(pattern, part); matched {
				return false
			}
		}
	}
	return !strings.ContainsAny(kept, "*?[{")
}
