package taskcheck

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NameFault says why a name cannot end a git branch or name a file on every system, as a phrase such as
// "is empty". It returns "" for a name that can.
func NameFault(name string) string {
	first, _ := utf8.DecodeRuneInString(name)
	if i := strings.IndexFunc(name, foreignToName); i >= 0 {
		r, _ := utf8.DecodeRuneInString(name[i:])
		return fmt.Sprintf("has %q, where only letters, digits, '-', '_' and '.' may stand", r)
	}
	switch {
	case name == "":
		return "is empty"
	case len(name) > MaxNameBytes:
		return fmt.Sprintf("is longer than %d bytes", MaxNameBytes)
	case !unicode.IsLetter(first) && !unicode.IsDigit(first):
		return "does not start with a letter or a digit"
	case strings.Contains(name, ".."):
		return `has ".."`
	case strings.HasSuffix(name, "."):
		return "ends in a dot"
	case strings.HasSuffix(strings.ToLower(name), ".lock"):
		return `ends in ".lock"`
	case isDevice(name):
		return "is a name that Windows keeps for a device"
	}
	return ""
}

func foreignToName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("-_.", r)
}

func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	if len(stem) == 4 && stem[3] >= '1' && stem[3] <= '9' {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul"
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func cleanPath(given string) (string, error) {
	if given == "" {
		return "", errors.New(`a path is empty; name a file or a folder, or "." for all`)
	}
	p := strings.ReplaceAll(given, `\`, "/")
	for before := ""; p != before; {
		before = p
		p = path.Clean(strings.TrimSpace(p))
		if last := path.Base(p); last == "*" || last == "**" || last == "..." {
			p = path.Dir(p)
		}
	}
	if fault := pathFault(p); fault != "" {
		return "", fmt.Errorf("the path %.200q %s", given, fault)
	}
	return p, nil
}

func pathFault(p string) string {
	parts := strings.Split(p, "/")
	switch {
	case parts[0] == "" || parts[0] == "~" || len(p) > 1 && p[1] == ':':
		return "is absolute; write it from the project's folder, like cart/total.go"
	case parts[0] == "..":
		return "leaves the project; name a file or a folder inside it"
	case slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(strings.TrimRight(part, ". "), ".git") }):
		return "is in .git, which no task may change; remove it"
	case slices.ContainsFunc(parts, isPattern) || p[0] == '!':
		return "is a pattern; name each file, or the folder that holds them"
	case strings.ContainsAny(p, "<>|\":\n\t") || printable(p) != p:
		return `has one of < > | " : or a control character; give only the name of a file or a folder`
	}
	return ""
}

// isPattern lets brackets and whole braces pass, as in the folders "[id]" and "{{name}}".
func isPattern(part string) bool {
	opened := strings.Count(part, "{")
	return strings.ContainsAny(part, "*?") || opened != strings.Count(part, "}") || opened > 0 && strings.Contains(part, ",")
}
