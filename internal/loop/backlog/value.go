package backlog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

const (
	separators = ",;，；、"
	// fillerWords is in sentences, and is seldom the name of a file, a task or a lock.
	fillerWords = "the of in on to for with only except not but or under maybe probably tbd everything anything"
)

var (
	remarkMark = pattern(`^(?:\([^()]*\)(?:[,;.]|\s|$)|(?:#|//|[-–—]+)\s.*)`)
	linkMark   = pattern(`^\[([^\[\]]+)\]\([^ ()]*\)`)
	isoDate    = pattern(`^\d{4}-\d\d-\d\d$`)
	sentence   = pattern(`^(?:(?i:that|the|whether|it|all|make sure|ensure|verify that|run|manual|manually|tests? pass(?:es)?)|\p{Lu}\p{Ll}+)(?:\s|$)`)
)

func isEntrySeparator(r rune) bool { return isBlank(r) || strings.ContainsRune(separators, r) }

// plain strips the emphasis, quotes and full stop around a single value.
func plain(text string) string { return strings.Trim(text, "*_`\"'“”‘’. \t") }

// isNone reports whether a value says that there is none. A quoted word is a name, and GitHub's issue forms write
// "_No response_" for an empty answer.
func isNone(text string) bool {
	if text == "_No response_" {
		return true
	}
	isName := strings.Contains(text, `"`) || strings.HasPrefix(text, ".")
	return !isName && among(plain(text), "none n/a nothing - – — [] (none)")
}

func kindOf(text string) event.TaskKind {
	switch word := strings.ToLower(plain(text)); word {
	case "doc", "documentation":
		return event.DocsTask
	case "refactoring":
		return event.RefactorTask
	case "":
		return event.TaskKind(text)
	default:
		return event.TaskKind(word)
	}
}

func yesOrNo(text string) (bool, error) {
	switch word := plain(text); {
	case among(word, "yes y true x [x] 1 ✓ ✔ ✅"):
		return true, nil
	case among(word, "no n false 0") || word == "[ ]":
		return false, nil
	}
	return false, fmt.Errorf("%.80q is neither yes nor no; write one of those", text)
}

func isDone(text string) (bool, error) {
	switch word := squash(text); {
	case among(word, "done complete completed finished closed merged") || isoDate().MatchString(text):
		return true, nil
	case among(word, "todo open new ready pending planned backlog doing started notstarted notdone inprogress wip"):
		return false, nil
	}
	done, err := yesOrNo(text)
	if err != nil {
		return false, fmt.Errorf(`%.80q does not say whether to do the task; write "done" or "todo", or hold it back with "cuttable: yes"`, text)
	}
	return done, nil
}

// listSplitter splits a list whose entries are parted by commas or by spaces.
type listSplitter struct {
	paths   bool
	entries []string
	remark  bool
	// commas and spaces record what has parted bare entries so far.
	commas, spaces, afterBare bool
}

// splitList returns the entries of a list. It also reports whether it passed over a remark, in brackets or after a dash.
func splitList(text string, paths bool) (entries []string, remark bool, err error) {
	l := listSplitter{paths: paths}
	if inner, ok := strings.CutPrefix(text, "["); ok && strings.IndexByte(inner, ']') == len(inner)-1 && inner != "" {
		text = inner[:len(inner)-1]
	}
	for text = strings.TrimFunc(text, isBlank); text != ""; text = strings.TrimLeftFunc(text, isBlank) {
		if text, err = l.next(text); err != nil {
			return nil, false, err
		}
	}
	if paths && l.commas && l.spaces {
		return nil, false, errors.New("both commas and spaces part its entries; put a comma between paths, and double quotes around one that has a space")
	}
	return l.entries, l.remark, nil
}

// next reads what text starts with, and returns the rest.
func (l *listSplitter) next(text string) (string, error) {
	first := firstRune(text)
	if strings.ContainsRune(separators, first) {
		l.commas = true
		l.afterBare = false
		return text[len(string(first)):], nil
	}
	if remark := remarkMark().FindString(text); remark != "" {
		l.remark = true
		l.afterBare = false
		return text[len(remark):], nil
	}
	if m := linkMark().FindStringSubmatch(text); m != nil {
		l.entries = append(l.entries, strings.Trim(m[1], "`"))
		l.afterBare = false
		return afterQuote(text[len(m[0]):]), nil
	}
	if strings.ContainsRune("`\"'“‘", first) {
		l.afterBare = false
		return l.quoted(text, first)
	}
	end := strings.IndexFunc(text, isEntrySeparator)
	if end < 0 {
		end = len(text)
	}
	return text[end:], l.bare(text[:end], end == len(text))
}

func (l *listSplitter) quoted(text string, opening rune) (string, error) {
	if opening == '`' {
		code, width, ok := codeSpan(text)
		if !ok {
			return "", errors.New("a backtick is not closed; add the other")
		}
		for part := range strings.SplitSeq(code, ",") {
			if l.paths {
				l.entries = append(l.entries, strings.TrimSpace(part))
			} else {
				l.entries = append(l.entries, strings.Fields(part)...)
			}
		}
		return afterQuote(text[width:]), nil
	}
	closing := opening
	if opening == '“' || opening == '‘' {
		closing++
	}
	inner, rest, ok := strings.Cut(text[len(string(opening)):], string(closing))
	if !ok {
		return "", errors.New("a quotation mark is not closed; add the other")
	}
	l.entries = append(l.entries, inner)
	return afterQuote(rest), nil
}

// afterQuote drops the full stop that may end a list, which would otherwise be the path of everything.
func afterQuote(rest string) string { return strings.TrimPrefix(rest, ".") }

func (l *listSplitter) bare(word string, last bool) error {
	alone := last && len(l.entries) == 0
	if stem, ok := strings.CutSuffix(word, "."); ok && last && stem != "" && !strings.HasSuffix(stem, ".") {
		word = stem
	}
	if inner, ok := unwrap(word, "**"); ok && !strings.HasPrefix(inner, "/") {
		word = inner
	}
	switch {
	case among(word, "and & +") && !alone, len(l.entries) == 0 && isNone(word):
		l.afterBare = false
		return nil
	case l.paths && alone && among(word, "all everything"):
		word = "."
	case among(word, fillerWords):
		return fmt.Errorf("%q reads as part of a sentence; list only names, or put it in double quotes if it is one", word)
	case strings.HasSuffix(word, ":") && fieldName(word) != "":
		return fmt.Errorf("%q starts another field; give each a line of its own", word)
	case !l.paths:
		word = strings.ReplaceAll(word, `\_`, "_")
	case strings.Contains(word, "/"):
		word = unescapePath(word)
	case strings.Contains(word, `\_`):
		return fmt.Errorf(`in %s, \_ may be an escaped "_" or the start of a name; write the path with / and no backslash`, word)
	}
	l.entries = append(l.entries, word)
	l.spaces = l.spaces || l.afterBare
	l.afterBare = true
	return nil
}

// unescapePath undoes what Markdown formatters do to a path.
func unescapePath(path string) string {
	for _, mark := range []string{"_", "*", "[", "]"} {
		path = strings.ReplaceAll(path, `\`+mark, mark)
	}
	return path
}

// splitCommands reads one bare command, or any number in backticks.
func splitCommands(text string) ([]string, error) {
	unclear := fmt.Errorf("%.80q is not just a command; give only the command, in backticks, or reword the line if it is part of the spec", text)
	if text[0] != '`' {
		if strings.Contains(text, "`") || sentence().MatchString(text) {
			return nil, unclear
		}
		return []string{text}, nil
	}
	var commands []string
	for text != "" {
		command, width, ok := codeSpan(text)
		if !ok {
			return nil, unclear
		}
		commands = append(commands, command)
		text = strings.TrimPrefix(strings.TrimLeft(text[width:], separators+". \t"), "and ")
	}
	return commands, nil
}
