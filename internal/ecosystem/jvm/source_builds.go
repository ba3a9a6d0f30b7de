package jvm

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// pomElement is an element of a pom that has been opened and not yet closed.
type pomElement struct {
	path     string
	start    int
	gist     []string
	artifact string
}

// pomLayout takes the plugins, properties and folders that steer tests and lints for the harness.
func pomLayout(content []byte) (source.Layout, bool) {
	l := source.Layout{Homes: map[string]int{}, WrapInParent: func(home, text string) (string, string) {
		outer, name := path.Split(home)
		return strings.TrimSuffix(outer, "/"), "<" + name + ">" + text + "</" + name + ">"
	}}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open := []pomElement{{}}
	var harness []string
	for len(open) < source.MaxNesting {
		start := int(decoder.InputOffset())
		next, err := decoder.Token()
		if err != nil {
			slices.Sort(harness)
			l.Code = strings.Join(open[0].gist, "")
			l.Harness = strings.Join(harness, "\n")
			return l, errors.Is(err, io.EOF)
		}
		top := &open[len(open)-1]
		switch next := next.(type) {
		case xml.StartElement:
			open = append(open, pomElement{path: top.path + "/" + next.Name.Local, start: start})
		case xml.CharData:
			if text := strings.TrimSpace(source.PlainText(next)); text != "" {
				top.gist = append(top.gist, text)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			if gist := closePomElement(&l, top, &open[len(open)-1], start, int(decoder.InputOffset())); gist != "" {
				harness = append(harness, gist)
			}
		}
	}
	return l, false
}

// closePomElement files an element whose end tag spans the offsets, and gives its gist if it is harness.
func closePomElement(l *source.Layout, e, parent *pomElement, start, end int) string {
	name := path.Base(e.path)
	text := strings.Join(e.gist, "")
	gist := "<" + name + ">" + text + "</>"
	if name == "artifactId" {
		parent.artifact = text
	}
	if e.isHarness() {
		l.Pieces = append(l.Pieces, source.Piece{Home: parent.path, Start: e.start, End: end})
		return parent.path + gist
	}
	if start < end {
		l.Homes[e.path] = start
	}
	if text != "" || !source.OneOf(name, "build plugins pluginManagement properties") {
		parent.gist = append(parent.gist, gist)
	}
	return ""
}

func (e *pomElement) isHarness() bool {
	switch parent, name := path.Split(e.path); {
	case strings.HasSuffix(parent, "/plugins/") && !strings.Contains(parent, "/plugin/"):
		return source.Named(e.artifact, "*surefire* *failsafe* *checkstyle* *spotbugs* *pmd* *jacoco* *spotless*")
	case strings.HasSuffix(parent, "/properties/") && !strings.Contains(parent, "/plugin/"):
		return !strings.HasSuffix(name, "version") &&
			source.Named(name, "skip* *.skip test maven.test.* surefire.* failsafe.* testFailureIgnore groups excludedGroups argLine")
	default:
		return strings.HasSuffix(parent, "/build/") && source.OneOf(name, "testSourceDirectory testResources")
	}
}

// gradleLayout takes the statements that configure test and lint tasks for the harness.
func gradleLayout(content []byte) (source.Layout, bool) {
	u := source.Parse(jvmLanguage(), content)
	l := source.Layout{Homes: map[string]int{"": len(content)}, WrapInParent: func(home, text string) (string, string) {
		outer, name := path.Split(home)
		return strings.TrimSuffix(outer, "/"), name + " {" + text + "}"
	}}
	var holes []source.Span
	var harness strings.Builder
	var walk func(block source.Span, home string, depth int)
	walk = func(block source.Span, home string, depth int) {
		for i := block.From; i < block.To; {
			s := source.Span{From: i, To: max(u.StatementEnd(i), i+1)}
			if u.Is(i, "allprojects subprojects tasks sourceSets afterEvaluate") && u.Is(i+1, "{") && depth < source.MaxNesting {
				l.Homes[home+"/"+u.Text(i)] = u.At(u.Skip(i+1) - 1).Start
				walk(u.Inside(i+1), home+"/"+u.Text(i), depth+1)
			} else if configuresChecks(u, s) {
				l.Pieces = append(l.Pieces, u.Piece(home, s))
				holes = append(holes, s)
				harness.WriteString(home + u.Gist(s) + "\n")
			}
			i = s.To
		}
	}
	walk(u.All(), "", 0)
	l.Code, l.Harness = u.GistWithout(holes), harness.String()
	return l, len(content) <= source.MaxSource
}

func configuresChecks(u *source.Unit, s source.Span) bool {
	if u.Is(s.From, "import def val var apply") && !u.Mentions(s, "Test") {
		return false
	}
	for i := s.From; i < s.To && !u.Is(i, "{ ="); i++ {
		if source.OneOf(source.Unquote(u.Text(i)), "test Test testing check compileTestJava startParameter checkstyle Checkstyle detekt spotbugs pmd ktlint") {
			return !u.Is(s.From, "import")
		}
	}
	return false
}
