package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/textfile"
)

const exerciseFile = ".meta/config.json"

// exercise is the part of an Exercism exercise's settings that names its files. Concept exercises have an exemplar for an example.
type exercise struct {
	Files struct{ Solution, Test, Example, Exemplar []string }
}

func (t *Task) readExercise() error {
	all, err := readFiles(t.dir)
	if err != nil {
		return err
	}
	return t.fromExercise(all)
}

func (t *Task) fromExercise(all files) error {
	var e exercise
	text, err := textfile.Decode(all[exerciseFile].Data)
	if err == nil {
		err = json.Unmarshal([]byte(text), &e)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", exerciseFile, err)
	}
	solution := cleaned(e.Files.Solution)
	tests := cleaned(e.Files.Test)
	examples := cleaned(append(e.Files.Example, e.Files.Exemplar...))
	if len(solution) == 0 || len(tests) == 0 {
		return fmt.Errorf("%s must name files.solution and files.test", exerciseFile)
	}
	for _, name := range slices.Concat(solution, tests) {
		if _, there := all[name]; !there {
			return fmt.Errorf("%s names %s, which is not in the exercise", exerciseFile, name)
		}
	}
	// The notes hold worked solutions. Go keeps its cases in a test file that files.test does not list.
	shown := all.where(func(name string) bool { return !isNote(name) && !slices.Contains(examples, name) })
	isTest := func(name string) bool {
		looksLikeTest := hasRole(source.Test)(name) && !slices.Contains(solution, name)
		return slices.Contains(tests, name) || looksLikeTest
	}
	t.hidden = shown.where(isTest)
	t.start = shown.where(func(name string) bool { return !isTest(name) })
	t.reference = placeExamples(all, examples, solution)
	if t.prompt, err = exercisePrompt(all, solution); err != nil {
		return err
	}
	return t.chooseRunner(all, path.Ext(tests[0]))
}

func cleaned(names []string) []string {
	for i, name := range names {
		names[i] = path.Clean(name)
	}
	return names
}

func isNote(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{".meta", ".docs", ".approaches", ".articles"}, top)
}

// placeExamples puts the example solution where the learner's would be.
func placeExamples(all files, examples, solution []string) files {
	placed := files{}
	for name, content := range all {
		if below, ok := strings.CutPrefix(name, ".meta/src/reference/"); ok {
			placed["src/main/"+below] = content
		} else if name == ".meta/Cargo-example.toml" {
			placed["Cargo.toml"] = content
		} else if slices.Contains(examples, name) {
			at := slices.IndexFunc(solution, func(s string) bool { return path.Base(s) == path.Base(name) })
			if at < 0 {
				at = slices.IndexFunc(solution, func(s string) bool { return path.Ext(s) == path.Ext(name) })
			}
			if at >= 0 {
				placed[solution[at]] = content
			}
		}
	}
	return placed
}

func exercisePrompt(all files, solution []string) (string, error) {
	if len(all[".docs/instructions.md"].Data) == 0 {
		return "", errors.New(".docs/instructions.md is missing or empty")
	}
	var parts []string
	for _, name := range []string{"introduction.md", "introduction.append.md", "instructions.md", "instructions.append.md"} {
		text, err := textfile.Decode(all[".docs/"+name].Data)
		if err != nil {
			return "", fmt.Errorf(".docs/%s: %w", name, err)
		}
		if text = strings.TrimSpace(text); text != "" {
			parts = append(parts, text)
		}
	}
	parts = append(parts, "Write the solution in "+strings.Join(solution, ", ")+". Tests that you cannot see will call it, "+
		"so keep the names and signatures that are there. Add no dependency.")
	prompt := strings.Join(parts, "\n\n")
	if len(prompt) > maxPromptBytes {
		return "", fmt.Errorf("the instructions are longer than the %d bytes allowed", maxPromptBytes)
	}
	return prompt, nil
}

// chooseRunner sets the track's test command, and turns on the tests that a learner would turn on one by one.
func (t *Task) chooseRunner(all files, extension string) error {
	switch extension {
	case ".go":
		t.command = "go test ./..."
	case ".py":
		t.command = "pytest"
	case ".rs":
		t.command = "cargo test -- --include-ignored"
		if _, slow := all[".meta/test-in-release-mode"]; slow {
			t.command = "cargo test --release -- --include-ignored"
		}
	case ".js":
		t.setup = "npm install --no-audit --no-fund --ignore-scripts"
		t.command = "npm test"
		t.unskip(`(^|[^\w.$])x(test|it|describe)(\s*\(|\.each\b)`, "$1$2$3")
	case ".java":
		t.command = "gradle test"
		if wrapper, has := t.start["gradlew"]; has {
			t.start["gradlew"] = file{wrapper.Data, 0o755}
			t.command = "./gradlew test"
		}
		t.unskip(`@(Disabled|Ignore)\b(\s*\(("(\\.|[^"\\])*"|[^")])*\))?`, "")
	case ".cpp":
		// The build runs the tests.
		t.command = "cmake -S . -B build -DEXERCISM_RUN_ALL_TESTS=1 && cmake --build build"
	default:
		return fmt.Errorf("tenon runs Exercism tests in C++, Go, Java, JavaScript, Python and Rust, and these end in %q; leave it out with --only", extension)
	}
	return nil
}

func (t *Task) unskip(pattern, replacement string) {
	mark := regexp.MustCompile(pattern)
	for name, test := range t.hidden {
		t.hidden[name] = file{mark.ReplaceAll(test.Data, []byte(replacement)), test.Mode}
	}
}
