package shell

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

var (
	makeAssignment = runner.Pattern(`^(?:export |override )?([\w.-]+)\s*(?::{1,2}|[?+])?=\s*(.*)$`)
	makeReference  = runner.Pattern(`\$\$|\$[({]([\w.-]+)[)}]`)
)

// makefile is enough of a Makefile to see what a target runs. Conditions and functions are not evaluated.
type makefile struct {
	// files holds the Makefile and those that it includes.
	files     []string
	first     string
	rules     map[string]*makeRule
	variables map[string]string
}

type makeRule struct {
	needs  string
	recipe []string
}

func isMakefile(file string) bool {
	return runner.OneOf(path.Base(file), "GNUmakefile", "makefile", "Makefile")
}

// makefileIn lists the folder, since asking for each name would find the wrong spelling where case is ignored.
func makefileIn(tree fs.FS, dir string) string {
	entries, _ := fs.ReadDir(tree, dir)
	for _, entry := range entries {
		if isMakefile(entry.Name()) {
			return path.Join(dir, entry.Name())
		}
	}
	return ""
}

func readMakefile(tree fs.FS, file string) *makefile {
	m := &makefile{rules: map[string]*makeRule{}, variables: map[string]string{"MAKE": "make"}}
	m.read(tree, path.Dir(file), file)
	return m
}

func (m *makefile) read(tree fs.FS, dir, file string) {
	if slices.Contains(m.files, file) || !runner.IsFile(tree, file) {
		return
	}
	m.files = append(m.files, file)
	var current []*makeRule
	for line := range strings.SplitSeq(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(runner.ReadText(tree, file)), "\n") {
		if strings.HasPrefix(line, "\t") {
			for _, rule := range current {
				rule.recipe = append(rule.recipe, strings.TrimLeft(line, "\t @-+"))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if names, ok := runner.CutAnyPrefix(line, "include ", "-include "); ok {
			for name := range strings.FieldsSeq(m.expand(names)) {
				m.read(tree, dir, path.Join(dir, name))
			}
		} else if set := makeAssignment().FindStringSubmatch(line); set != nil {
			m.variables[set[1]] = strings.TrimSpace(set[2])
		} else if targets, rest, ok := strings.Cut(line, ":"); ok {
			current = m.addRules(strings.Fields(targets), strings.TrimLeft(rest, ":"))
		}
	}
}

func (m *makefile) addRules(targets []string, rest string) []*makeRule {
	needs, recipe, _ := strings.Cut(rest, ";")
	var rules []*makeRule
	for _, target := range targets {
		if m.first == "" && !strings.HasPrefix(target, ".") {
			m.first = target
		}
		if m.rules[target] == nil {
			m.rules[target] = &makeRule{}
		}
		rule := m.rules[target]
		rule.needs, rule.recipe = rule.needs+" "+needs, append(rule.recipe, strings.TrimLeft(recipe, " @-+"))
		rules = append(rules, rule)
	}
	return rules
}

// expand puts in the values of variables, a few levels deep.
func (m *makefile) expand(text string) string {
	for level := 0; level < 3 && len(text) < runner.MaxMessage; level++ {
		text = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return reference
			}
			return m.variables[reference[2:len(reference)-1]]
		})
	}
	return strings.ReplaceAll(text, "$$", "$")
}
