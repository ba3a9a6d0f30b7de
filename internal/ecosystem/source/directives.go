package source

import (
	"slices"
	"strings"
)

// Directives gives the comments between two byte offsets that a compiler, runner or linter reads.
func (u *Unit) Directives(start, end int) string {
	if u.lang.Directives == nil {
		return ""
	}
	var b strings.Builder
	for _, c := range u.lang.Directives(u, u.CommentsBetween(start, end)) {
		b.WriteString("\n" + strings.Join(strings.Fields(CommentText(c)), " "))
	}
	return b.String()
}

// CommentText gives a comment without the marks that open it.
func CommentText(c Token) string { return strings.TrimSpace(strings.TrimLeft(c.Text, "/*#")) }

// CommentsWhere gives the comments whose text is to be kept.
func CommentsWhere(comments []Token, keep func(text string) bool) []Token {
	return slices.DeleteFunc(slices.Clone(comments), func(c Token) bool { return !keep(CommentText(c)) })
}

// DirectivesStarting makes the [Language.Directives] that keeps the comments with one of the prefixes.
func DirectivesStarting(prefixes ...string) func(*Unit, []Token) []Token {
	return func(_ *Unit, comments []Token) []Token {
		return CommentsWhere(comments, func(text string) bool { return HasAnyPrefix(text, prefixes...) })
	}
}
