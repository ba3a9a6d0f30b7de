package python

import (
	"bytes"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// pyprojectHarness lists the tables of pyproject.toml that steer tests and lints.
const pyprojectHarness = "tool.pytest tool.tox tool.nox tool.coverage tool.ruff tool.mypy tool.pylint tool.flake8 tool.pyright tool.ty " +
	"tool.poe tool.taskipy tool.pdm.scripts tool.hatch.envs.default.scripts tool.hatch.envs.test.scripts " +
	"project.entry-points.pytest11 tool.poetry.plugins.pytest11"

// setupCfgLayout takes the sections of runners and linters for the harness.
func setupCfgLayout(content []byte) (source.Layout, bool) {
	const sections = "tool:pytest pytest aliases nosetests flake8 pycodestyle pylint* mypy* coverage:* tox:* testenv*"
	l := source.Layout{Homes: map[string]int{"": len(content)}}
	var code, harness strings.Builder
	part, offset := &code, 0
	for line := range bytes.Lines(content) {
		text := source.PlainText(line)
		if header, ok := strings.CutPrefix(text, "["); ok {
			part = &code
			if name, _, _ := strings.Cut(header, "]"); source.Named(name, sections) {
				part = &harness
				l.Pieces = append(l.Pieces, source.Piece{Start: offset})
			}
		}
		offset += len(line)
		if part == &harness {
			l.Pieces[len(l.Pieces)-1].End = offset
		}
		if key, value, ok := strings.Cut(text, "="); ok {
			text = strings.TrimRight(key, " ") + "=" + strings.TrimLeft(value, " ")
		}
		part.WriteString(source.WithoutCommentLines(text))
	}
	l.Code, l.Harness = code.String(), harness.String()
	return l, true
}
