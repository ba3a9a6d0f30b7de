package cmake

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// builtPrograms knows the sources of a build's programs, and the GoogleTest cases in them.
type builtPrograms struct {
	runner.Place
	// sourceDir is the project's top folder, from the top of the tree.
	sourceDir string
	// sources holds each program's compiled files, by its target's name and by its file's.
	sources map[string][]string
	// cases holds the line of each "Suite.Name", by file.
	cases map[string]map[string]int
}

// addTarget reads a target of CMake's file API.
func (b *builtPrograms) addTarget(reply string) {
	var target struct {
		Name, NameOnDisk, Type string
		Sources                []struct {
			Path              string
			CompileGroupIndex *int
			IsGenerated       bool
		}
	}
	if json.Unmarshal([]byte(reply), &target) != nil || target.Type != "EXECUTABLE" {
		return
	}
	var files []string
	for _, source := range target.Sources {
		file := b.FromTop(b.sourceDir, source.Path)
		if file != "" && source.CompileGroupIndex != nil && !source.IsGenerated && !strings.Contains(file, buildFolder+"/") {
			files = append(files, file)
		}
	}
	b.sources[target.Name] = files
	b.sources[runner.ProgramName(target.NameOnDisk)] = files
}

// mainSource is the file that stands for a program's test: the one of its name, or else the first that looks like a test.
func (b *builtPrograms) mainSource(program string) string {
	sources := b.sources[program]
	at := slices.IndexFunc(sources, func(file string) bool { return strings.TrimSuffix(path.Base(file), path.Ext(file)) == program })
	if at < 0 {
		at = slices.IndexFunc(sources, func(file string) bool { return strings.Contains(strings.ToLower(file), "test") })
	}
	if len(sources) == 0 {
		return ""
	}
	return sources[max(at, 0)]
}

// testSources are the files that hold a program's tests.
func (b *builtPrograms) testSources(program string) []string {
	files := slices.DeleteFunc(slices.Clone(b.sources[program]), func(file string) bool { return len(b.casesIn(file)) == 0 })
	if main := b.mainSource(program); len(files) == 0 && main != "" {
		return []string{main}
	}
	return files
}

var googleTestDefinition = runner.Pattern(`\b(?:TYPED_|GTEST_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)`)

func (b *builtPrograms) casesIn(file string) map[string]int {
	if cases, ok := b.cases[file]; ok {
		return cases
	}
	cases := map[string]int{}
	text := runner.ReadText(b.Tree, file)
	line, counted := 1, 0
	for _, at := range googleTestDefinition().FindAllStringSubmatchIndex(text, -1) {
		line += strings.Count(text[counted:at[0]], "\n")
		counted = at[0]
		cases[text[at[2]:at[3]]+"."+text[at[4]:at[5]]] = line
	}
	b.cases[file] = cases
	return cases
}

// findCase finds where "Suite.Name", "Prefix/Suite.Name/0" or "Suite/0.Name" is written.
func (b *builtPrograms) findCase(program, reported string) (file string, line int) {
	suites, name, _ := strings.Cut(reported, ".")
	name, _, _ = strings.Cut(name, "/")
	for _, file := range b.sources[program] {
		for suite := range strings.SplitSeq(suites, "/") {
			if line, ok := b.casesIn(file)[suite+"."+name]; ok {
				return file, line
			}
		}
	}
	return b.mainSource(program), 0
}
