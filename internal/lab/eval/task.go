package eval

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/textfile"
)

const (
	taskFile       = "task.toml"
	maxPromptBytes = 1 << 20
	maxTasks       = 5_000
	// maxDepth is how far below the given folder tasks are looked for.
	maxDepth       = 6
	defaultTimeout = 5 * time.Minute
)

// Task is a job for an agent, and the tests that say whether it was done.
type Task struct {
	// Name is the path from the folder that was searched.
	Name string
	// dir has its links resolved.
	dir    string
	prompt string
	// start is all that the agent gets. reference, which may be empty, solves the task when it is laid over that.
	start, hidden, reference files
	setup, command           string
	timeout                  time.Duration
}

// inputDigest identifies what the agent is given.
func (t *Task) inputDigest() string { return digest(filepath.Base(t.dir), t.prompt, t.start) }

// gradingDigest identifies how the agent's work is graded.
func (t *Task) gradingDigest() string {
	return digest(t.hidden, t.reference, t.setup, t.command, t.timeout)
}

// Suite is the tasks in and below a folder.
type Suite struct {
	Tasks []*Task
	// folders are that folder, and the tasks that links lead to from there.
	folders []string
}

// Load reads the tasks. With patterns it keeps those whose name, last part or one of whose folders matches one.
func Load(dir string, only []string) (*Suite, error) {
	root, err := lookup.RealPath(dir)
	if err != nil {
		return nil, fmt.Errorf("there is no folder %q; name one that holds tasks", dir)
	}
	for _, pattern := range only {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("--only %q is no pattern; write one like 'go-*'", pattern)
		}
	}
	s := &Suite{folders: []string{root}}
	found, err := s.find(root, ".", 0)
	if err != nil {
		return nil, err
	}
	var mistakes []error
	nameByInput := map[string]string{}
	for _, t := range found {
		if !matches(only, t.Name) {
			continue
		}
		if err := t.read(); err != nil {
			mistakes = append(mistakes, fmt.Errorf("task %s: %w", t.Name, err))
			continue
		}
		if other, seen := nameByInput[t.inputDigest()]; seen {
			mistakes = append(mistakes, fmt.Errorf("the tasks %s and %s are the same; keep one, and repeat it with --tries", other, t.Name))
		}
		nameByInput[t.inputDigest()] = t.Name
		s.Tasks = append(s.Tasks, t)
	}
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s holds no task; a task is a folder with a %s, or an Exercism exercise with a %s", dir, taskFile, exerciseFile)
	case mistakes == nil && s.Tasks == nil:
		return nil, fmt.Errorf("--only matches none of the %d tasks, which have names like %s", len(found), found[0].Name)
	}
	return s, errors.Join(mistakes...)
}

func exists(parts ...string) bool { return lookup.Exists(filepath.Join(parts...)) }

func isTask(dir string) bool { return exists(dir, taskFile) || exists(dir, exerciseFile) }

// find returns the tasks in and below dir, unread. It follows a link only if that leads straight to a task.
func (s *Suite) find(dir, name string, depth int) (found []*Task, err error) {
	if isTask(dir) {
		resolved, err := lookup.RealPath(dir)
		if resolved != dir {
			s.folders = append(s.folders, resolved)
		}
		if depth == 0 {
			name = filepath.Base(dir)
		}
		return []*Task{{Name: name, dir: resolved, timeout: defaultTimeout}}, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder of a task, or one that holds several", dir)
	}
	if exists(dir, "prompt.md") && exists(dir, "hidden") {
		return nil, fmt.Errorf("%s has a prompt and hidden tests, but no %s; add one that names the test command", dir, taskFile)
	}
	entries, err := os.ReadDir(dir)
	if err != nil || depth == maxDepth {
		return nil, err
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || isPackageFolder(entry.Name()) {
			continue
		}
		if !entry.IsDir() && !isTask(below) {
			continue
		}
		more, err := s.find(below, path.Join(name, entry.Name()), depth+1)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
		if len(found) > maxTasks {
			return nil, fmt.Errorf("%s holds more than the %d tasks allowed; name a folder inside it", dir, maxTasks)
		}
	}
	return found, nil
}

func matches(patterns []string, name string) bool {
	for _, pattern := range patterns {
		pattern = path.Clean(filepath.ToSlash(pattern))
		if ok, _ := path.Match(pattern, path.Base(name)); ok {
			return true
		}
		for part := name; part != "."; part = path.Dir(part) {
			if ok, _ := path.Match(pattern, part); ok {
				return true
			}
		}
	}
	return len(patterns) == 0
}

func (t *Task) read() (err error) {
	if !exists(t.dir, taskFile) {
		return t.readExercise()
	}
	if err := t.readSettings(); err != nil {
		return err
	}
	if t.prompt, err = textfile.Read(filepath.Join(t.dir, "prompt.md"), maxPromptBytes); err != nil {
		return fmt.Errorf("%w; write what the agent is to do in prompt.md", err)
	}
	if info, err := os.Lstat(filepath.Join(t.dir, "start")); err == nil && !info.IsDir() {
		return errors.New("start is a link or a file; put a folder in its place")
	}
	for name, into := range map[string]*files{"start": &t.start, "hidden": &t.hidden, "solution": &t.reference} {
		if *into, err = readFiles(filepath.Join(t.dir, name)); err != nil {
			return err
		}
	}
	t.prompt = strings.TrimSpace(t.prompt)
	switch {
	case t.prompt == "":
		return errors.New("prompt.md is empty; write what the agent is to do")
	case len(t.hidden) == 0:
		return errors.New("it has no hidden tests; put them in hidden/")
	}
	return nil
}

func (t *Task) readSettings() error {
	name := filepath.Join(t.dir, taskFile)
	text, err := textfile.Read(name, tomldoc.MaxBytes)
	if err != nil {
		return err
	}
	var report tomldoc.Report
	fields := report.Fields(report.Parse(name, text))
	t.command = report.Text(fields.Get("test"))
	t.setup = report.Text(fields.Get("setup"))
	if value := fields.Get("timeout"); report.Expect(value, tomldoc.String) {
		if t.timeout, err = time.ParseDuration(report.Text(value)); err != nil || t.timeout <= 0 {
			report.Error(value.Place, "bad-value", "the timeout is no length of time", `write it like "90s" or "5m"`)
		}
	}
	for _, value := range fields.Unknown() {
		report.Error(value.Place, "unknown-key", "there is no such key", tomldoc.Advice(value.Key, fields.Known()))
	}
	var mistakes []error
	for _, f := range report.Findings() {
		mistakes = append(mistakes, errors.New(f.String()))
	}
	if mistakes == nil && t.command == "" {
		return fmt.Errorf(`%s names no command for the hidden tests; add a line like test = "go test ./..."`, name)
	}
	return errors.Join(mistakes...)
}
