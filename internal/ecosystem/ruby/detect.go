package ruby

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Detect finds the tests of each gem and application. A Rake task is written out, so that it can be narrowed, and so that
// the gems which only the Rakefile's other tasks need may be missing.
func (Ecosystem) Detect(s runner.Survey) []runner.Check {
	dirs := rubyProjectDirs(s)
	sources := s.Group(dirs, func(file string) bool { return path.Ext(file) == ".rb" })
	var checks []runner.Check
	for _, dir := range dirs {
		project := rubyProject{Survey: s, dir: dir, tasks: readRakeTasks(s.Read(dir, "Rakefile"))}
		for _, file := range sources[dir] {
			project.files = append(project.files, runner.Relative(dir, file))
		}
		if command := project.rspecCommand(); command != "" {
			checks = append(checks, s.OwnTestsOr(s.Check(runner.KindTest, dir, command), rspec)...)
		}
		if command := project.minitestCommand(); command != "" {
			checks = append(checks, s.Check(runner.KindTest, dir, command))
		}
	}
	return checks
}

// rubyProjectDirs leaves out the applications that a project's tests hold. The top needs no manifest if Ruby files lie
// in it or just below: deeper ones may belong to a tool that a project in another language has copied.
func rubyProjectDirs(s runner.Survey) []string {
	dirs := s.DirsWith("Gemfile", "Rakefile", ".rspec")
	for _, file := range s.Files {
		switch extension := path.Ext(file); {
		case extension == ".gemspec":
			dirs = append(dirs, path.Dir(file))
		case extension == ".rb" && strings.Count(file, "/") <= 1:
			dirs = append(dirs, ".")
		}
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool {
		return runner.ContainsAny("/"+dir+"/", "/spec/", "/test/", "/templates/", "/examples/", "/example/")
	})
}

type rubyProject struct {
	runner.Survey
	dir string
	// files are its Ruby sources, from dir.
	files []string
	tasks []rakeTask
}

// mainTask is the runner's task that is named "test" or "spec", or else all its tasks as one.
func (p rubyProject) mainTask(runnerName string) rakeTask {
	var all rakeTask
	for _, task := range p.tasks {
		if task.runner != runnerName || runner.ContainsAny(task.name, "bench", "perf") {
			continue
		}
		if runner.OneOf(task.name, "test", "spec") {
			return task
		}
		all.libs = append(all.libs, task.libs...)
		all.patterns = append(all.patterns, task.patterns...)
	}
	return all
}

func (p rubyProject) hasFile(pattern string, folders ...string) bool {
	return slices.ContainsFunc(p.files, func(file string) bool {
		matches, _ := path.Match(pattern, path.Base(file)) // the patterns are well formed
		return matches && runner.HasAnyPrefix(file, folders...)
	})
}

var loadsMinitest = runner.Pattern(`require\W+m(?:ini|axi)test/(?:\w+/)*(?:autorun|spec)\b`)

// specsAreMinitest reports whether the folder "spec" is written with Minitest's specs.
func (p rubyProject) specsAreMinitest() bool {
	if p.Has(p.dir, ".rspec") {
		return false
	}
	return slices.ContainsFunc(p.files, func(file string) bool {
		return strings.HasPrefix(file, "spec/") && loadsMinitest().MatchString(p.Read(p.dir, file))
	})
}

func (p rubyProject) rspecCommand() string {
	task := p.mainTask(rspec)
	patterns := slices.DeleteFunc(task.patterns, func(pattern string) bool { return path.Clean(pattern) == "spec/**/*_spec.rb" })
	hasSpecs := p.hasFile("*_spec.rb", "spec/") && !p.specsAreMinitest()
	isConfigured := runner.ContainsAny(p.Read(p.dir, ".rspec"), "--default-path", "--pattern")
	if !hasSpecs && !isConfigured && len(patterns) == 0 {
		return ""
	}
	words := []string{"rspec"}
	if len(patterns) > 0 {
		words = append(words, "--pattern", strings.Join(patterns, ","))
	}
	if len(task.excluded) > 0 {
		words = append(words, "--exclude-pattern", strings.Join(task.excluded, ","))
	}
	return runner.QuoteAll(words)
}

func (p rubyProject) minitestCommand() string {
	if p.Has(p.dir, "bin/rails") && p.hasFile("*_test.rb", "test/") {
		return "bin/rails test"
	}
	task := p.mainTask(minitest)
	if len(task.patterns) == 0 {
		task.patterns = p.usualPatterns()
	}
	if len(task.patterns) == 0 {
		return ""
	}
	words := []string{"ruby"}
	for _, lib := range slices.Concat([]string{"lib"}, task.libs, p.testFolders(task.patterns)) {
		if !slices.Contains(words, "-I"+lib) {
			words = append(words, "-I"+lib)
		}
	}
	for _, feature := range task.requires {
		words = append(words, "-r"+feature)
	}
	files := rubyDirCall(task.patterns)
	if len(task.excluded) > 0 {
		files += ".difference(" + rubyDirCall(task.excluded) + ")"
	}
	return runner.QuoteAll(append(words, "-e", files+`.sort.each { |file| require "./#{file}" }`))
}

// usualPatterns lists the customary names of test files that the project has.
func (p rubyProject) usualPatterns() []string {
	p.files = slices.DeleteFunc(slices.Clone(p.files), func(file string) bool { return strings.HasSuffix(file, "/test_helper.rb") })
	var patterns []string
	for _, folder := range []string{"test/", "tests/"} {
		for _, name := range []string{"*_test.rb", "test_*.rb", "*_spec.rb", "spec_*.rb", "tc_*.rb"} {
			if p.hasFile(name, folder) {
				patterns = append(patterns, folder+"**/"+name)
			}
		}
	}
	if p.specsAreMinitest() {
		patterns = append(patterns, "spec/**/*_spec.rb")
	}
	return patterns
}

// testFolders gives the folders in which the patterns begin, where a test's helper is looked for.
func (p rubyProject) testFolders(patterns []string) []string {
	var folders []string
	for _, pattern := range patterns {
		folder, _, _ := strings.Cut(path.Clean(pattern), "/")
		if runner.Exists(p.Tree, path.Join(p.dir, folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func rubyDirCall(patterns []string) string {
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = strconv.Quote(pattern)
	}
	return "Dir[" + strings.Join(quoted, ", ") + "]"
}
