// Package dotenv reads .env files, and tells which of their values are worth masking.
package dotenv

import (
	"errors"
	"fmt"
	"strings"
)

// Variable is one assignment.
type Variable struct{ Name, Value string }

// Parse returns a file's assignments in order; after an error, those before it.
// ${NAME} and ${NAME:-default} are filled in from earlier lines, then from getenv, except in single quotes.
// A bare $ is kept, since passwords hold them. An error never quotes the file.
func Parse(text string, getenv func(string) string) ([]Variable, error) {
	text = unixLines(text)
	p := &parser{rest: text, getenv: getenv}
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\n\uFEFF") // files that were joined have a byte-order mark each
		if p.rest == "" {
			return p.variables, nil
		}
		start := len(text) - len(p.rest)
		if err := p.statement(); err != nil {
			return p.variables, fmt.Errorf("line %d: %w", 1+strings.Count(text[:start], "\n"), err)
		}
	}
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func unixLines(text string) string { return lineEnds.Replace(text) }

type parser struct {
	rest      string
	variables []Variable
	getenv    func(string) string
}

func (p *parser) takeLine() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	return line
}

func (p *parser) statement() error {
	line, _, _ := strings.Cut(p.rest, "\n")
	left, _, assigns := strings.Cut(line, "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	named := len(words) == 1 && isName(words[0])
	if line[0] == '#' || (named && !assigns) {
		p.takeLine()
		return nil
	}
	if strings.ContainsRune(left, 0) {
		return errors.New("the name holds a NUL byte; save the file as UTF-8")
	}
	if !named {
		return errors.New("expected NAME=value")
	}
	p.rest = p.rest[len(left)+1:]
	value, err := p.value()
	if err != nil {
		return err
	}
	if strings.ContainsRune(value, 0) {
		return errors.New("the value holds a NUL byte")
	}
	p.variables = append(p.variables, Variable{words[0], value})
	return nil
}

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		return !isLetter && !strings.ContainsRune("0123456789_.-", r)
	})
}

func (p *parser) value() (string, error) {
	text := strings.TrimLeft(p.rest, " \t")
	if strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") || strings.HasPrefix(text, "„") {
		return "", errors.New("the value starts with a curly quote; use straight quotes")
	}
	if text == "" || !strings.Contains("\"'`", text[:1]) {
		line, _, _ := strings.Cut(p.takeLine(), " #")
		line, _, _ = strings.Cut(line, "\t#")
		return p.expand(strings.TrimSpace(line), false)
	}
	end := closingQuote(text)
	if end < 0 {
		return "", errors.New("the quote is never closed")
	}
	p.rest = text[end+1:]
	if after := strings.TrimSpace(p.takeLine()); after != "" && after[0] != '#' {
		return "", errors.New("there is more after the closing quote")
	}
	if text[0] == '"' {
		return p.expand(text[1:end], true)
	}
	return text[1:end], nil
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return -1
}

// maxValue is the most that Linux passes in one variable. It also stops lines that double each other.
const maxValue = 128 << 10

func (p *parser) expand(text string, escapes bool) (string, error) {
	const escaped, meant = `nrt"\$`, "\n\r\t\"\\$"
	var value strings.Builder
	for text != "" {
		if escapes && len(text) > 1 && text[0] == '\\' && strings.IndexByte(escaped, text[1]) >= 0 {
			value.WriteByte(meant[strings.IndexByte(escaped, text[1])])
			text = text[2:]
		} else if filled, rest, ok := p.reference(text); ok {
			value.WriteString(filled)
			text = rest
		} else {
			value.WriteByte(text[0])
			text = text[1:]
		}
		if value.Len() > maxValue {
			return "", errors.New("the value is longer than a variable can be")
		}
	}
	return value.String(), nil
}

// reference fills in a ${NAME} at the start of text.
func (p *parser) reference(text string) (value, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, "${"); !ok {
		return "", "", false
	}
	inner, rest, closed := strings.Cut(text, "}")
	name, fallback, _ := strings.Cut(inner, ":-")
	value = p.getenv(name)
	for _, v := range p.variables {
		if v.Name == name {
			value = v.Value
		}
	}
	if value == "" {
		value = fallback
	}
	return value, rest, closed && isName(name)
}
