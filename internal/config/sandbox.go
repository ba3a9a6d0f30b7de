package config

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// networks is ordered from the loosest to the strictest.
var networks = []string{"on", "packages", "off"}

func sandboxOptions() []Option {
	return []Option{
		bind(Option{Key: "sandbox", Default: "on", Choices: []string{"on", "off"}, Usage: "whether commands and tests get only limited access to this machine: `on|off`", protects: true},
			func(s *Settings) *bool { return &s.Sandbox.Off }, parseSandboxOff, turnedOff),
		networkOption(),
		bindList(Option{Key: "allow_port", Usage: "let commands reach this `port` on the host's loopback"},
			func(s *Settings) *[]int { return &s.Sandbox.AllowPorts }, byWord, parsePort, never),
		bindList(Option{Key: "allow_socket", Path: true, Usage: "let commands reach the Unix socket at this `path`"},
			func(s *Settings) *[]string { return &s.Sandbox.AllowSockets }, byLine, asTyped, never),
		bindList(Option{Key: "allow_host", Usage: "let commands reach this `host`; *.NAME covers a domain"},
			func(s *Settings) *[]string { return &s.Sandbox.AllowHosts }, byWord, parseHost, never),
		bindList(Option{Key: "allow_write", Path: true, Usage: "let commands write to this `path`"},
			func(s *Settings) *[]string { return &s.Sandbox.AllowWrite }, byLine, asTyped, never),
		bindList(Option{Key: "allow_read", Path: true, Usage: "let commands read this `path`, although it would be hidden"},
			func(s *Settings) *[]string { return &s.Sandbox.AllowRead }, byLine, asTyped, never),
		bindList(Option{Key: "allow_env", Usage: "give commands this `variable` although it looks secret, and mask its value; it may end in *"},
			func(s *Settings) *[]string { return &s.Sandbox.AllowEnv }, byWord, parseVariablePattern, never),
		hideOption(),
		bind(Option{Key: "env_file", Path: true, Usage: "give commands the variables in this `file`, and mask their values"},
			func(s *Settings) *string { return &s.Sandbox.EnvFile }, parseOptionalPath, cleared),
	}
}

func asTyped(text string) (string, error) { return text, nil }

func cleared(_, after string) bool { return after == "" }

func parseOptionalPath(text string) (string, error) {
	if isNone(text) {
		return "", nil
	}
	return text, nil
}

func parseSandboxOff(text string) (bool, error) {
	on, err := parseSwitch(text)
	if err != nil {
		return false, fmt.Errorf("%q is neither on nor off; write one of those", text)
	}
	return !on, nil
}

func parseNetwork(text string) (string, error) {
	switch on, err := parseSwitch(text); {
	case on:
		return "on", nil
	case err == nil, isNone(text):
		return "off", nil
	}
	return parseChoice(text, "a kind of network", networks)
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	// A leading zero is what is left of 8,080 once it is split.
	if err != nil || text[0] == '0' {
		return 0, fmt.Errorf("%q is not a port; write a number from 1 to 65535, such as 5432", text)
	}
	return int(port), nil
}

// parseHost reads a name or an address, with an optional port. It does not repeat a bad one, which may contain a password.
func parseHost(text string) (string, error) {
	text = strings.TrimSuffix(strings.ToLower(text), ".")
	name := text
	if host, port, err := net.SplitHostPort(text); err == nil && port != "" {
		if _, err := parsePort(port); err == nil {
			name = host
		}
	}
	valid := true
	for label := range strings.SplitSeq(strings.TrimPrefix(name, "*."), ".") {
		valid = valid && tomldoc.IsBare(label)
	}
	if !valid && net.ParseIP(name) == nil {
		return "", errors.New(`not the name of a host; write it with no https:// and no path, such as "api.example.com" or "*.example.com"`)
	}
	return text, nil
}

// hideOption is a list that a repository may not change: a shorter one could expose the user's files, and a longer one could hide a test.
func hideOption() Option {
	o := bindList(Option{Key: "hide", Path: true, Usage: "keep commands and tools from reading this `path`", protects: true},
		func(s *Settings) *[]string { return &s.Sandbox.Hide }, byLine, asTyped, never)
	o.repoMay = func(before, after *Settings) bool { return slices.Equal(before.Sandbox.Hide, after.Sandbox.Hide) }
	return o
}
