package source

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
)

// setupCfgLayout takes the sections of runners and linters for the harness.
func setupCfgLayout(content []byte) (layout, bool) {
	const sections = "tool:pytest pytest aliases nosetests flake8 pycodestyle pylint* mypy* coverage:* tox:* testenv*"
	l := layout{homes: map[string]int{"": len(content)}}
	var code, harness strings.Builder
	part, offset := &code, 0
	for line := range bytes.Lines(content) {
		text := plainText(line)
		if header, ok := strings.CutPrefix(text, "["); ok {
			part = &code
			if name, _, _ := strings.Cut(header, "]"); named(name, sections) {
				part = &harness
				l.pieces = append(l.pieces, piece{start: offset})
			}
		}
		offset += len(line)
		if part == &harness {
			l.pieces[len(l.pieces)-1].end = offset
		}
		if key, value, ok := strings.Cut(text, "="); ok {
			text = strings.TrimRight(key, " ") + "=" + strings.TrimLeft(value, " ")
		}
		part.WriteString(withoutCommentLines(text))
	}
	l.code, l.harness = code.String(), harness.String()
	return l, true
}

// pomElement is an element of a pom that has been opened and not yet closed.
type pomElement struct {
	path     string
	start    int
	gist     []string
	artifact string
}

// pomLayout takes the plugins, properties and folders that steer tests and lints for the harness.
func pomLayout(content []byte) (layout, bool) {
	l := layout{homes: map[string]int{}, shelter: func(home, text string) (string, string) {
		outer, name := path.Split(home)
		return strings.TrimSuffix(outer, "/"), "<" + name + ">" + text + "</" + name + ">"
	}}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open := []pomElement{{}}
	var harness []string
	for len(open) < maxNesting {
		start := int(decoder.InputOffset())
		next, err := decoder.Token()
		if err != nil {
			slices.Sort(harness)
			l.code, l.harness = strings.Join(open[0].gist, ""), strings.Join(harness, "\n")
			return l, errors.Is(err, io.EOF)
		}
		top := &open[len(open)-1]
		switch next := next.(type) {
		case xml.StartElement:
			open = append(open, pomElement{path: top.path + "/" + next.Name.Local, start: start})
		case xml.CharData:
			if text := strings.TrimSpace(plainText(next)); text != "" {
				top.gist = append(top.gist, text)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			if gist := l.closePomElement(top, &open[len(open)-1], start, int(decoder.InputOffset())); gist != "" {
				harness = append(harness, gist)
			}
		}
	}
	return l, false
}

// closePomElement files an element whose end tag spans the offsets, and gives its gist if it is harness.
func (l *layout) closePomElement(e, parent *pomElement, start, end int) string {
	name, text := path.Base(e.path), strings.Join(e.gist, "")
	gist := "<" + name + ">" + text + "</>"
	if name == "artifactId" {
		parent.artifact = text
	}
	if e.isHarness() {
		l.pieces = append(l.pieces, piece{parent.path, e.start, end})
		return parent.path + gist
	}
	if start < end {
		l.homes[e.path] = start
	}
	if text != "" || !oneOf(name, "build plugins pluginManagement properties") {
		parent.gist = append(parent.gist, gist)
	}
	return ""
}

func (e *pomElement) isHarness() bool {
	switch holder, name := path.Split(e.path); {
	case strings.HasSuffix(holder, "/plugins/") && !strings.Contains(holder, "/plugin/"):
		return named(e.artifact, "*surefire* *failsafe* *checkstyle* *spotbugs* *pmd* *jacoco* *spotless*")
	case strings.HasSuffix(holder, "/properties/") && !strings.Contains(holder, "/plugin/"):
		return !strings.HasSuffix(name, "version") &&
			named(name, "skip* *.skip test maven.test.* surefire.* failsafe.* testFailureIgnore groups excludedGroups argLine")
	default:
		return strings.HasSuffix(holder, "/build/") && oneOf(name, "testSourceDirectory testResources")
	}
}

// gradleLayout takes the statements that configure test and lint tasks for the harness.
func gradleLayout(content []byte) (layout, bool) {
	u := parse(jvm, content)
	l := layout{homes: map[string]int{"": len(content)}, shelter: func(home, text string) (string, string) {
		outer, name := path.Split(home)
		return strings.TrimSuffix(outer, "/"), name + " {" + text + "}"
	}}
	var holes []span
	var harness strings.Builder
	var walk func(block span, home string, depth int)
	walk = func(block span, home string, depth int) {
		for i := block.from; i < block.to; {
			s := span{i, max(u.statementEnd(i), i+1)}
			if u.is(i, "allprojects subprojects tasks sourceSets afterEvaluate") && u.is(i+1, "{") && depth < maxNesting {
				l.homes[home+"/"+u.text(i)] = u.at(u.skip(i+1) - 1).start
				walk(u.inside(i+1), home+"/"+u.text(i), depth+1)
			} else if u.configuresChecks(s) {
				l.pieces, holes = append(l.pieces, u.piece(home, s)), append(holes, s)
				harness.WriteString(home + u.gist(s) + "\n")
			}
			i = s.to
		}
	}
	walk(u.all(), "", 0)
	l.code, l.harness = u.gistWithout(holes), harness.String()
	return l, len(content) <= maxSource
}

func (u *unit) configuresChecks(s span) bool {
	if u.is(s.from, "import def val var apply") && !u.mentions(s, "Test") {
		return false
	}
	for i := s.from; i < s.to && !u.is(i, "{ ="); i++ {
		if oneOf(unquote(u.text(i)), "test Test testing check compileTestJava startParameter checkstyle Checkstyle detekt spotbugs pmd ktlint") {
			return !u.is(s.from, "import")
		}
	}
	return false
}
