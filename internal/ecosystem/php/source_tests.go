package php

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// phpTests finds PHPUnit's tests. A test's Body holds the data of its providers, and not their names.
func phpTests(u *source.Unit) []source.TestDef {
	methods := u.Methods()
	bodies := map[string]source.Span{}
	for _, m := range methods {
		bodies[u.Text(m.Name)] = m.Body
	}
	var defs []source.TestDef
	for _, m := range methods {
		head := readMethodHead(u, m.Name)
		isTest := head.markedAsTest || strings.HasPrefix(u.Text(m.Name), "test")
		if !isTest || head.hidden || u.Parent[m.Name] < 0 {
			continue
		}
		def := u.TestDef(m.QualifiedName("::"), source.Span{From: m.Name, To: u.End(m.Function)}, m.Name)
		parts := append(head.marks, def.Body)
		for _, provider := range head.providers {
			parts = append(parts, u.Gist(bodies[provider]))
		}
		def.Body = strings.Join(parts, " ")
		defs = append(defs, def)
	}
	return defs
}

// methodHead is what a method's modifiers, attributes and doc comment say.
type methodHead struct {
	markedAsTest bool
	hidden       bool // private or protected
	providers    []string
	marks        []string // the other attributes and annotations that decide how it runs
}

func readMethodHead(u *source.Unit, name int) methodHead {
	var head methodHead
	start := name
	for i := range u.Back(name) {
		if u.Is(i, "{ } ;") {
			break
		}
		start = i
		head.hidden = head.hidden || u.Is(i, "private protected")
		if u.Reads(i, "# [") {
			head.readAttributes(u, u.Inside(i+1))
		}
	}
	for _, c := range u.CommentsBetween(u.At(start-1).End, u.At(name).Start) {
		if strings.HasPrefix(c.Text, "/**") {
			head.readDocComment(c.Text)
		}
	}
	return head
}

func (h *methodHead) readAttributes(u *source.Unit, group source.Span) {
	for i := range u.Level(group) {
		if u.At(i).Kind != source.Word || u.Is(i+1, `\`) {
			continue
		}
		switch u.Text(i) {
		case "Test":
			h.markedAsTest = true
		case "DataProvider":
			h.providers = append(h.providers, source.Unquote(u.Text(u.Skip(i+1)-2)))
		case "TestWith", "TestWithJson", "DataProviderExternal", "Depends", "Group", "DoesNotPerformAssertions":
			h.marks = append(h.marks, u.Gist(source.Span{From: i, To: u.Skip(i + 1)}))
		}
	}
}

func (h *methodHead) readDocComment(text string) {
	for _, annotation := range strings.Split(text, "@")[1:] {
		words := strings.FieldsFunc(strings.TrimSuffix(annotation, "*/"), func(r rune) bool { return r <= ' ' || r == '*' })
		switch {
		case len(words) == 0:
		case words[0] == "test":
			h.markedAsTest = true
		case words[0] == "dataProvider" && len(words) > 1:
			h.providers = append(h.providers, strings.TrimSuffix(words[1], "()"))
		case source.Named(words[0], "testWith depends requires group expectedException* doesNotPerformAssertions"):
			h.marks = append(h.marks, strings.Join(words, " "))
		}
	}
}
