package config

import (
	"errors"
	"net/url"
)

// Role has the settings of a server that is one of three.
type Role struct {
	// Name is empty for a server that works alone.
	Name                   string
	ExecutorURL, CriticURL string
	// Manifest is a package's, and Profiles the folder of its shard.
	Manifest, Profiles string
}

func roleOptions() []Option {
	roles := []string{"planner", "executor", "critic"}
	parseRole := func(text string) (string, error) { return parseChoice(text, "a role", roles) }
	return []Option{
		bind(Option{Key: "role", Choices: roles, Usage: "serve as one `role` of three: planner, executor or critic"},
			func(s *Settings) *string { return &s.Serve.Role.Name }, parseRole, noChange),
		bind(Option{Key: "executor_url", Usage: "`URL` of a planner's executor"},
			func(s *Settings) *string { return &s.Serve.Role.ExecutorURL }, parsePeerURL, noChange),
		bind(Option{Key: "critic_url", Usage: "`URL` of a planner's critic"},
			func(s *Settings) *string { return &s.Serve.Role.CriticURL }, parsePeerURL, noChange),
		bind(Option{Key: "manifest", Path: true, Usage: "take the role's blueprint from this manifest `file` of a package"},
			func(s *Settings) *string { return &s.Serve.Role.Manifest }, parseOptionalPath, noChange),
		bind(Option{Key: "profiles", Path: true, Usage: "`folder` of that manifest's shard, if not beside it"},
			func(s *Settings) *string { return &s.Serve.Role.Profiles }, parseOptionalPath, noChange),
	}
}

func parsePeerURL(text string) (string, error) {
	_, err := parseBaseURL(text)
	u, _ := url.Parse(text) // parseBaseURL fails wherever this does
	if err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New(`not a server's address; write one such as "http://executor:8366", with no password or query`)
	}
	return text, nil
}
