package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Loop has the settings that only a loop has a use for.
type Loop struct {
	Lanes int
	Merge event.MergeMode
	// Push has local merges pushed to Remote, where pull requests go too.
	Push   bool
	Remote string
	// SkipPrePush leaves the repository's pre-push hook out.
	SkipPrePush bool
	TDD         bool
	// Cuttable runs the tasks that are marked so.
	Cuttable bool
	// Sensitive holds patterns, from the top of the repository, for the files that are merged only with a person's consent.
	Sensitive []string
	// CommitSubject is a pattern with fields in braces, or empty to follow the repository's history.
	CommitSubject string
	// MaxWeight bounds a task made from an SRD; 0 is no bound.
	MaxWeight int
	// CISettle is how long CI must stay green.
	CITimeout, CISettle time.Duration
	// Follow has a lane stay with its pull request, for at most FollowRounds more runs. With pr-auto it always does.
	Follow       bool
	FollowRounds int
	// DailyCost is the budget of a loop that stands by, and WatchEvery how often that looks for new tasks.
	DailyCost  float64
	WatchEvery time.Duration
	// Release is the tag for main once every lane has merged, or empty.
	Release string
}

func loopOptions() []Option {
	modes := []string{string(event.MergeNone), string(event.MergeLocal), string(event.MergePR), string(event.MergePRAuto)}
	parseMerge := func(text string) (event.MergeMode, error) {
		mode, err := parseChoice(text, "a way to merge", modes)
		return event.MergeMode(mode), err
	}
	return []Option{
		sensitiveOption(),
		bind(Option{Key: "lanes", Default: "3", Usage: "`number` of tasks to work at once"},
			func(s *Settings) *int { return &s.Loop.Lanes }, parseCount[int], lower),
		bind(Option{Key: "merge", Default: "none", Choices: modes, Usage: "`mode` of landing changes: none, local, pr or pr-auto"},
			func(s *Settings) *event.MergeMode { return &s.Loop.Merge }, parseMerge, func(_, after event.MergeMode) bool { return after == event.MergeNone }),
		bind(Option{Key: "push", Switch: true, Usage: "push each local merge"},
			func(s *Settings) *bool { return &s.Loop.Push }, parseSwitch, turnedOff),
		bind(Option{Key: "skip_pre_push", Switch: true, Usage: "push without the repository's pre-push hook"},
			func(s *Settings) *bool { return &s.Loop.SkipPrePush }, parseSwitch, turnedOff),
		bind(Option{Key: "release", Usage: "`tag` for main, once every lane has merged and it is green"},
			func(s *Settings) *string { return &s.Loop.Release }, parseTag, cleared),
		bind(Option{Key: "remote", Default: "origin", Usage: "git `remote` for pushes, pull requests and issues"},
			func(s *Settings) *string { return &s.Loop.Remote }, parseRemote, cleared),
		bind(Option{Key: "tdd", Switch: true, Usage: "have each code task show a failing test before it changes code", protects: true},
			func(s *Settings) *bool { return &s.Loop.TDD }, parseSwitch, turnedOn),
		bind(Option{Key: "cuttable", Switch: true, Usage: "also work the tasks that are marked cuttable"},
			func(s *Settings) *bool { return &s.Loop.Cuttable }, parseSwitch, turnedOff),
		bind(Option{Key: "commit_subject", Usage: "`pattern` for the subjects of commits, with {title}, {id}, {type} and {scope}; by default they follow the history"},
			func(s *Settings) *string { return &s.Loop.CommitSubject }, parseSubject, anyValue),
		bind(Option{Key: "max_weight", Usage: "most `weight` of requirements in one task of an SRD"},
			func(s *Settings) *int { return &s.Loop.MaxWeight }, parseWeight, func(_, _ int) bool { return true }),
		bind(Option{Key: "ci_timeout", Default: "1h", Usage: "longest `time` to wait for CI"},
			func(s *Settings) *time.Duration { return &s.Loop.CITimeout }, parseWait, lower),
		bind(Option{Key: "ci_settle", Default: "30s", Usage: "`time` that CI must stay green before a merge"},
			func(s *Settings) *time.Duration { return &s.Loop.CISettle }, parseDuration, func(before, after time.Duration) bool { return after > before }),
		bind(Option{Key: "follow", Switch: true, Usage: "stay with each pull request: mend its CI, answer its reviews and keep it up to date"},
			func(s *Settings) *bool { return &s.Loop.Follow }, parseSwitch, turnedOff),
		bind(Option{Key: "follow_rounds", Default: "5", Usage: "most `runs` that follow a pull request's first", protects: true},
			func(s *Settings) *int { return &s.Loop.FollowRounds }, parseCount[int], lower),
		bind(Option{Key: "daily_cost", Default: "20", Usage: "budget of --watch for each day, in `USD`", protects: true},
			func(s *Settings) *float64 { return &s.Loop.DailyCost }, ParseBudget, lower),
		bind(Option{Key: "watch_every", Default: "1m", Usage: "`time` between the looks of --watch for new tasks"},
			func(s *Settings) *time.Duration { return &s.Loop.WatchEvery }, parseWait, func(before, after time.Duration) bool { return after > before }),
	}
}

// sensitiveOption is a list that a repository may add to, and never shorten.
func sensitiveOption() Option {
	o := bindList(Option{Key: "sensitive", Default: "{.github/workflows,**/CODEOWNERS,**/" + RepoFile + "}", Usage: "`pattern` for files that are merged only with your consent", protects: true},
		func(s *Settings) *[]string { return &s.Loop.Sensitive }, byLine, parseSensitive, never)
	o.repoMay = func(before, after *Settings) bool {
		return !slices.ContainsFunc(before.Loop.Sensitive, func(pattern string) bool { return !slices.Contains(after.Loop.Sensitive, pattern) })
	}
	return o
}

func parseRemote(text string) (string, error) {
	if !tomldoc.IsBare(strings.ReplaceAll(text, ".", "")) || strings.HasPrefix(text, "-") {
		return "", fmt.Errorf(`%q is not the name of a remote; "git remote" lists them`, text)
	}
	return text, nil
}

func parseTag(text string) (string, error) {
	if strings.ContainsAny(text, " \t\r\n") {
		return "", fmt.Errorf("%q cannot name a tag; write one such as v1.2.0", text)
	}
	return text, nil
}

func parseSensitive(text string) (string, error) {
	pattern := strings.Trim(strings.TrimPrefix(strings.ReplaceAll(text, `\`, "/"), "./"), "/")
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf(`%q is not a pattern; write one such as "auth" or "**/*.pem", from the top of the repository`, text)
	}
	return pattern, nil
}

func parseSubject(text string) (string, error) {
	fields := []string{"{title}", "{id}", "{type}", "{scope}"}
	used := regexp.MustCompile(`\{[^}]*\}`).FindAllString(text, -1)
	if used == nil || strings.ContainsAny(text, "\r\n") || slices.ContainsFunc(used, func(field string) bool { return !slices.Contains(fields, field) }) {
		return "", fmt.Errorf(`%q is not a pattern for a subject; write one line with some of %s, such as "{type}({scope}): {title}"`, text, strings.Join(fields, ", "))
	}
	return text, nil
}

func parseWeight(text string) (int, error) {
	if text == "0" {
		return 0, nil
	}
	return parseCount[int](text)
}

// SensitiveOf returns those of the files that wait for a person.
func (l Loop) SensitiveOf(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(l.Sensitive, func(pattern string) bool {
			return doublestar.MatchUnvalidated(strings.ToLower(pattern)+"{,/**}", strings.ToLower(file))
		})
	})
}
