package backlog

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

const (
	maxSlugBytes = 48
	// ticket is a word that can hardly be anything but an id, such as cart-1.
	ticket   = `\pL[\pL\d_.-]*-\d+[a-z]?`
	emphasis = "[*_`]*"
	// labels start the titles of many items, and so are not ids.
	labels = "bug bugfix fix fixme feat feature chore todo note idea wip"
)

var (
	headingMark = pattern(`^(?:(#)\s+|(#{2,6})\s*)([^#].*?)??(?:\s+#+)?$`)
	bulletMark  = pattern(`^(?:[-*+•–]|\d{1,9}[.)])\s+`)
	itemMark    = pattern(`^(?:(?:[-*+•–]|\d{1,9}[.)])\s*)?\[\s*([^\d\]\t\pZ])?\s*\](\s.*|[^(\[:].*|)$`)
	colonID     = pattern(`^([^\t\pZ:：]+)\s*(?:：|:([*_` + "`" + `]*)(?:\s|$))(.*)$`)
	ticketID    = pattern(`^` + emphasis + `(?:\[(` + ticket + `)\]` + emphasis + `\s|(` + ticket + `)` + emphasis + `(?::|\s+[-–—]+\s))(.*)$`)
	ticketFirst = pattern(`^` + emphasis + ticket + emphasis + `(?:[.:：]|\s|$)`)
	doneMark    = pattern(`(?i)^(?:✅|✔\x{FE0F}?)\s*|\s+(?:\(done\)|\[done\])$`)
	lastTick    = pattern(`[^\\][✅✔✓]\x{FE0F}?$`)
	cutMark     = pattern(`(?i)\s+(?:\(cuttable\)|\[cuttable\])$`)
	titleField  = pattern(`(?i)(?:[(\[,;|—–]|\s-)\s*` + emphasis + `(paths?|needs|depends on|locks?|kind)` + emphasis + `[:：]`)
)

type heading struct {
	level int
	text  string
}

func headingOf(l line) (heading, bool) {
	if l.literal || !strings.HasPrefix(l.content(), "#") {
		return heading{}, false
	}
	m := headingMark().FindStringSubmatch(l.content())
	if m == nil || l.indent() > 3 && !ticketFirst().MatchString(m[3]) {
		return heading{}, false
	}
	return heading{level: len(m[1] + m[2]), text: m[3]}, true
}

// item is a list item with a checkbox.
type item struct{ mark, text string }

func itemOf(l line) (item, bool) {
	if l.literal || !strings.Contains(l.text, "]") {
		return item{}, false
	}
	m := itemMark().FindStringSubmatch(l.content())
	if m == nil {
		return item{}, false
	}
	return item{mark: strings.TrimSpace(m[1]), text: strings.TrimSpace(m[2])}, true
}

func (i item) ticked() bool { return among(i.mark, "x ✓ ✔ ✅") }

// unbullet removes a list item's bullet or number, and reports whether there was one.
func unbullet(text string) (string, bool) {
	mark := bulletMark().FindString(text)
	return text[len(mark):], mark != ""
}

// splitTitle reads "ID: title" with its marks. The id is empty if there is none, and is not checked.
func splitTitle(text string) event.Task {
	task, text := titleMarks(text)
	task.Title = text
	if m := colonID().FindStringSubmatch(text); m != nil {
		task.ID = bareID(m[1])
		task.Title = m[3]
	} else if m := ticketID().FindStringSubmatch(text); m != nil {
		task.ID = m[1] + m[2]
		task.Title = m[3]
	}
	task.Title = strings.TrimSpace(task.Title)
	if inner, struck := unwrap(task.Title, "~~"); struck {
		task.Title = inner
		task.Done = true
	}
	task.Title = unescape(task.Title)
	return task
}

func titleMarks(text string) (task event.Task, rest string) {
	if i, ok := itemOf(line{text: text}); ok && (i.mark == "" || i.ticked()) {
		text = i.text
		task.Done = i.ticked()
	}
	rest = doneMark().ReplaceAllString(text, "")
	task.Done = task.Done || rest != text
	text = cutMark().ReplaceAllString(rest, "")
	task.Cuttable = rest != text
	text, struck := unwrap(text, "~~")
	task.Done = task.Done || struck
	text, _ = unwrap(text, "**")
	return task, text
}

func bareID(word string) string {
	word = strings.Trim(strings.ReplaceAll(word, `\_`, "_"), "*`[]")
	word, _ = unwrap(word, "__")
	if number, ok := strings.CutPrefix(word, "#"); ok && isNumber(number) {
		return issuePrefix + number
	}
	return word
}

// itemTask is splitTitle for an item, where what stands before a colon need not be an id.
func itemTask(i item) event.Task {
	task := splitTitle(i.text)
	if taskcheck.NameFault(task.ID) != "" || among(task.ID, labels) || task.Title == "" && !hasDigit(task.ID) {
		task = wholeTitle(i)
	}
	task.Done = task.Done || i.ticked()
	return task
}

// wholeTitle takes all of an item's text for its title.
func wholeTitle(i item) event.Task {
	task, title := titleMarks(i.text)
	task.Title = unescape(title)
	task.ID = slug(task.Title)
	return task
}

// isTopic reports whether the word before a colon says what an item is about, as "CI" and "docs" do.
func isTopic(word string) bool {
	isWord := len(word) > 1 && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	return isWord && word != strings.ToLower(word) || among(word, "ci docs test tests build perf refactor style e2e i18n a11y")
}

// slug makes an id of a title. It depends on the title alone, so that the id outlasts edits to the rest of the backlog.
func slug(title string) string {
	parts := words(title)
	whole := strings.Join(parts, "-")
	if len(whole) <= maxSlugBytes && taskcheck.NameFault(whole) == "" {
		return whole
	}
	short := ""
	for _, part := range parts {
		if len(short)+len(part) > maxSlugBytes-7 {
			break
		}
		short += part + "-"
	}
	if taskcheck.NameFault(short) != "" {
		short = "task-"
	}
	return short + digest(strings.Join(strings.Fields(strings.ToLower(title)), " "))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:3])
}

// unwrap removes a mark that stands at both ends of text and nowhere else.
func unwrap(text, mark string) (string, bool) {
	inner, opens := strings.CutPrefix(text, mark)
	inner, closes := strings.CutSuffix(inner, mark)
	if !opens || !closes || inner == "" || strings.Contains(inner, mark) {
		return text, false
	}
	return strings.TrimSpace(inner), true
}

// escapable are the characters that a backslash makes plain in a title.
const escapable = "\\`*_~<>#[]():：✅✔✓"

func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		width := 1
		if text[i] == '`' {
			_, width, _ = codeSpan(text[i:])
		} else if text[i] == '\\' && strings.ContainsRune(escapable, firstRune(text[i+1:])) {
			i++
		}
		out.WriteString(text[i : i+width])
		i += width
	}
	return out.String()
}

func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(escapable, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
