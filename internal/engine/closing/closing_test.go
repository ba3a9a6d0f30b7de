package closing

import (
	"strings"
	"testing"
)

func TestAMessageIsReadInItsParts(t *testing.T) {
	for text, want := range map[string]Message{
		"Subject: fix: Round lines\nWhy: Floats drift.\n\nSo use cents.\nLeft: Refunds.\nLesson: Run make gen first.": {
			"fix: Round lines", "Floats drift.\n\nSo use cents.", "Refunds.", "Run make gen first.",
		},
		"Done!\n\n**Subject:** Round lines\r\n\r\n**Why**: Floats drift.\n\n- **Left:** nothing.\nLesson: N/A": {Subject: "Round lines", Why: "Floats drift."},
		"## Summary\n\nFloats drift.\n\n## Tests\n\nAll 9 pass.\n\n## Caveats\n\n- One\n- Two\n\nLet me know if you need more.": {
			Why: "Floats drift.", Left: "- One\n- Two",
		},
		"Subject:\n\nRound lines\nFloats drift.":                {Subject: "Round lines", Why: "Floats drift."},
		"Uses cents in cart.go. I did not touch refunds. Fine.": {Why: "Uses cents in cart.go. I did not touch refunds. Fine.", Left: "I did not touch refunds."},
		"It said:\n```\nleft: 1\nright: 2\n```":                 {Why: "It said:\n```\nleft: 1\nright: 2\n```"},
		"Left: None of the refunds are rounded.":                {Left: "None of the refunds are rounded."},
		"Left: 退款":                                              {Left: "退款"},
		"Tests: 9 pass\nRefunds still fail.\nLeft: \"nothing\"": {Why: "Refunds still fail."},
		"Done.": {},
	} {
		if got := Read(text); got != want {
			t.Errorf("%q:\n got %+v\nwant %+v", text, got, want)
		}
	}
}

func FuzzSubjectAndLessonAreOneLine(f *testing.F) {
	f.Add("Subject: a\nb\n## Lesson\nc\nd\n```")
	f.Fuzz(func(t *testing.T, text string) {
		if m := Read(text); strings.ContainsAny(m.Subject+m.Lesson, "\r\n") {
			t.Errorf("got %+v", m)
		}
	})
}
