package tomldoc

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	escapeMessage = "a backslash between double quotes starts an escape"
	escapeFix     = `write \\ or /, or put the text between single quotes`
)

// diagnose explains a syntax error by what people tend to type or paste. It
// never quotes the line, which may hold a secret.
func diagnose(text string, line int, complaint string) (at int, message, fix string) {
	lines := strings.Split(text, "\n")
	before := lines[:line-1]
	current := lines[line-1]
	switch start := max(unclosedString(before), unclosedString(lines[:line])); {
	case start > 0 && hasUnknownEscape(current):
		return line, escapeMessage, escapeFix
	case start > 0 && unclosedString(lines) > 0:
		return start, "the long string that starts here is not closed", "end it with the three quotes that it starts with"
	case start > 0:
	case insideBrackets(before):
		message, fix = diagnoseCharacters(withoutStrings(current))
	default:
		message, fix = diagnoseLine(current)
	}
	if message == "" {
		message, fix = "not valid TOML: "+complaint, "check the quotes, commas and brackets on this line and those before it"
	}
	return line, message, fix
}

// insideBrackets reports whether the lines leave a list or an inline table open.
func insideBrackets(lines []string) bool {
	open := 0
	for _, line := range lines {
		code := withoutStrings(line)
		open += strings.Count(code, "[") + strings.Count(code, "{") - strings.Count(code, "]") - strings.Count(code, "}")
	}
	return open > 0
}

// unclosedString returns the line on which a triple-quoted string is left open, or 0.
func unclosedString(lines []string) int {
	for _, quotes := range []string{`"""`, `'''`} {
		start := 0
		for i, line := range lines {
			switch {
			case strings.Count(line, quotes)%2 == 0:
			case start == 0:
				start = i + 1
			default:
				start = 0
			}
		}
		if start > 0 {
			return start
		}
	}
	return 0
}

func diagnoseLine(line string) (message, fix string) {
	code := withoutStrings(line)
	message, fix = diagnoseCharacters(code)
	if message != "" {
		return message, fix
	}
	code = strings.TrimSpace(code)
	key, value, assigns := strings.Cut(code, "=")
	key = strings.TrimSpace(key)
	value = strings.TrimSpace(value)
	switch {
	case hasAnyPrefix(code, "<<<<<<<", "=======", ">>>>>>>"):
		return "a merge conflict is left in the file", "resolve it and remove the markers"
	case hasAnyPrefix(code, "```", "---", "+++"):
		return "this line is Markdown or YAML, not TOML", "remove it"
	case hasAnyPrefix(code, ";", "//"):
		return "this is not a TOML comment", "start a comment with #"
	case strings.HasPrefix(code, "{") && !assigns:
		return "this is JSON, not TOML", `write one key = "value" on each line, under [table] headers`
	case hasUnknownEscape(line):
		return escapeMessage, escapeFix
	case code == "" || hasAnyPrefix(code, "[", `"`, "{", "]", "}"):
		return "", ""
	case !assigns && strings.Contains(code, ":"):
		return "this line is neither key = value nor a [table]", "write = in place of the colon, or start the line with # if it is a title or a remark"
	case !assigns:
		return "this line is neither key = value nor a [table]", "start it with # if it is a title or a remark"
	case strings.ContainsAny(key, " \t") && !strings.Contains(key, "."):
		return "a key cannot contain spaces", "join the words with _, or start the line with # if it is a remark"
	}
	return diagnoseValue(value)
}

func diagnoseCharacters(code string) (message, fix string) {
	for _, r := range code {
		switch {
		case r <= unicode.MaxASCII:
		case strings.ContainsRune("“”„‘’‚«»", r):
			return fmt.Sprintf("%c is a typographic quote", r), `use straight quotes: "`
		case unicode.IsSpace(r):
			return fmt.Sprintf("the line has a no-break or other special space (%U)", r), "replace it with an ordinary space"
		case unicode.Is(unicode.Cf, r):
			return fmt.Sprintf("the line has an invisible character (%U)", r), "delete it, or type the line again"
		case unicode.Is(unicode.Pd, r) || r == '−':
			return fmt.Sprintf("%c is a typographic dash", r), "use a plain -"
		}
	}
	return "", ""
}

func diagnoseValue(value string) (message, fix string) {
	switch {
	case value == "":
		return "the key has no value", "write one after the =, or remove the line"
	case hasAnyPrefix(value, `"`, "[", "{"):
		return "", ""
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		return "the value is not in lower case", "write " + strings.ToLower(value)
	case strings.Trim(value, "0123456789.,_+- ") == "":
		return "the number is not written as TOML wants it", "write it like 20000 or 2.5: no commas, spaces or leading zeros"
	}
	return "the value is not a number, true or false, and has no quotes", `put text between double quotes: key = "text"`
}

// withoutStrings drops a line's comment and reduces each string to one quote.
func withoutStrings(line string) string {
	var out strings.Builder
	var quote rune
	escaped := false
	for _, r := range line {
		switch {
		case escaped:
			escaped = false
		case quote == '"' && r == '\\':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
			out.WriteByte('"')
		case r == '#':
			return out.String()
		default:
			out.WriteRune(r)
		}
	}
	if quote != 0 && strings.ContainsAny(line, "”’") {
		out.WriteRune('”')
	}
	return out.String()
}

func hasUnknownEscape(line string) bool {
	for _, after := range strings.Split(strings.ReplaceAll(line, `\\`, ""), `\`)[1:] {
		if after != "" && !strings.ContainsAny(after[:1], `btnfr"`) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
