package python

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// toxConfig is tox's settings as sections of an INI file. TOML settings are converted to that form.
type toxConfig struct {
	dir, file string
	sections  map[string]map[string]string
}

// toxTasks gives the environments with the given names. The test task is the unnamed environment,
// or else one of the list, since the commands may all stand under conditions.
func toxTasks(tree fs.FS, dir string, names []string) []runner.Task {
	config := readTox(tree, dir)
	if config.file == "" {
		return nil
	}
	var envs []string
	for _, name := range names {
		if config.sections["testenv:"+name] != nil {
			envs = append(envs, name)
		}
	}
	if slices.Contains(names, "test") {
		envs = slices.Concat([]string{"py"}, envs, config.listedTestEnvs())
	}
	var tasks []runner.Task
	for _, name := range envs {
		tasks = append(tasks, runner.Task{Name: name, Files: []string{config.file}, Steps: config.env(name).steps()})
	}
	return tasks
}

func readTox(tree fs.FS, dir string) toxConfig {
	for _, name := range []string{"tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"} {
		config := toxConfig{dir: dir, file: path.Join(dir, name)}
		text := runner.ReadText(tree, config.file)
		if path.Ext(name) == ".toml" {
			config.sections = toxSectionsOfTOML(text, name == "pyproject.toml")
		} else {
			config.sections = readINISections(text)
		}
		for section := range config.sections {
			if strings.HasPrefix(section, "testenv") {
				return config
			}
		}
	}
	return toxConfig{}
}

var (
	iniComment = runner.Pattern(`(?:^\s*[#;]|\s#).*`)
	iniSetting = runner.Pattern(`^([\w-]+)\s*[=:]\s*(.*)$`)
)

// readINISections drops the underscores in keys, as tox takes both set_env and setenv.
func readINISections(text string) map[string]map[string]string {
	sections := map[string]map[string]string{}
	section, key := map[string]string{}, ""
	for line := range strings.Lines(text) {
		line = strings.TrimRight(iniComment().ReplaceAllString(line, ""), " \t\r\n")
		setting := iniSetting().FindStringSubmatch(line)
		switch {
		case runner.HasAnyPrefix(line, " ", "\t"):
			section[key] += "\n" + strings.TrimSpace(line)
		case strings.HasPrefix(line, "["):
			section, key = map[string]string{}, ""
			for _, name := range expandBraces(strings.Trim(line, "[]")) {
				sections[name] = section
			}
		case setting != nil:
			key = toxKey(setting[1])
			section[key] = setting[2]
		}
	}
	return sections
}

func toxKey(name string) string { return strings.ReplaceAll(name, "_", "") }

// maxToxEnvs bounds the names that braces expand to, and the listed environments that are tried.
const maxToxEnvs = 64

var (
	innerBraces = runner.Pattern(`\{([^{}]*)\}`)
	toxListItem = runner.Pattern(`(?:[^\s,{}]|\{[^{}]*\})+`)
)

// expandBraces turns "py{38,39}-a" into py38-a and py39-a.
func expandBraces(name string) []string {
	var names []string
	for queue := []string{name}; len(queue) > 0 && len(names) < maxToxEnvs; {
		name, queue = queue[0], queue[1:]
		at := innerBraces().FindStringSubmatchIndex(name)
		if at == nil {
			names = append(names, name)
			continue
		}
		var choices []string
		for choice := range strings.SplitSeq(name[at[2]:at[3]], ",") {
			choices = append(choices, name[:at[0]]+strings.TrimSpace(choice)+name[at[1]:])
		}
		queue = append(choices, queue...)
	}
	return names
}

// listedTestEnvs gives the environments of envlist that are named after a Python or a Django, those that need no server first.
func (c toxConfig) listedTestEnvs() []string {
	var plain, withServer []string
	for _, item := range toxListItem().FindAllString(c.sections["tox"]["envlist"]+" "+c.sections["tox:tox"]["envlist"], maxToxEnvs) {
		for _, name := range expandBraces(item) {
			switch {
			case !runner.HasAnyPrefix(name, "py3", "py-", "3.", "dj", "test"):
			case runner.ContainsAny(name, "postg", "psql", "mysql", "maria", "oracle", "redis", "mongo"):
				withServer = append(withServer, name)
			default:
				plain = append(plain, name)
			}
		}
	}
	names := append(plain, withServer...)
	return names[:min(len(names), maxToxEnvs)]
}

// toxEnv is one environment, as it would be run with no arguments.
type toxEnv struct {
	toxConfig
	name    string
	factors []string
	// substitutions counts down, to end settings that refer to one another.
	substitutions int
}

func (c toxConfig) env(name string) *toxEnv {
	factors := strings.Split(name, "-")
	if name == "py" {
		// Where a project has a factor for each database, this one needs no server.
		factors = append(factors, "sqlite", "sqlite3")
	}
	return &toxEnv{toxConfig: c, name: name, factors: factors, substitutions: 1000}
}

var toxCondition = runner.Pattern(`^((?:[\w.!,-]|\{[\w.!, -]*\})+):(?:\s+(.*))?$`)

// lines gives a setting's lines whose conditions hold.
func (e *toxEnv) lines(section, key string) []string {
	var lines []string
	for line := range strings.SplitSeq(e.sections[section][key], "\n") {
		if m := toxCondition().FindStringSubmatch(line); m != nil {
			if !e.meets(m[1]) {
				continue
			}
			line = m[2]
		}
		lines = append(lines, line)
	}
	return lines
}

// meets evaluates a condition, in which "," is or, "-" is and, and "!" is not.
func (e *toxEnv) meets(condition string) bool {
	fails := func(factor string) bool {
		name, negated := strings.CutPrefix(factor, "!")
		return slices.Contains(e.factors, name) == negated
	}
	for _, item := range toxListItem().FindAllString(condition, maxToxEnvs) {
		for _, choice := range expandBraces(item) {
			if !slices.ContainsFunc(strings.Split(choice, "-"), fails) {
				return true
			}
		}
	}
	return false
}

// setting gives the lines of the environment's own setting, or else the common one's. Root is how they name tox's folder.
func (e *toxEnv) setting(key, root string) []string {
	section := "testenv:" + e.name
	if _, isOwn := e.sections[section][key]; !isOwn {
		section = "testenv"
	}
	text := e.substitute(strings.Join(e.lines(section, key), "\n"), root)
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\\\n", " ")), "\n")
}

// entries gives the lines of a setting that is a list, but for those that only tox could work out.
func (e *toxEnv) entries(key string) []string {
	var known []string
	for _, line := range e.setting(key, ".") {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, runner.Unknown) {
			known = append(known, line)
		}
	}
	return known
}

// unknownValue is runner.Unknown while braces still mean substitutions.
const unknownValue = "\x00"

func (e *toxEnv) substitute(text, root string) string {
	for innerBraces().MatchString(text) && len(text) < runner.MaxOutput {
		text = innerBraces().ReplaceAllStringFunc(text, func(found string) string { return e.value(found[1:len(found)-1], root) })
	}
	return strings.ReplaceAll(text, unknownValue, runner.Unknown)
}

func (e *toxEnv) value(name, root string) string {
	e.substitutions--
	if e.substitutions < 0 {
		return unknownValue
	}
	if reference, ok := strings.CutPrefix(name, "["); ok {
		section, key, _ := strings.Cut(reference, "]")
		return strings.Join(e.lines(section, toxKey(key)), "\n")
	}
	kind, rest, _ := strings.Cut(name, ":")
	_, fallback, hasFallback := strings.Cut(rest, ":")
	switch toxKey(kind) {
	case "posargs":
		return rest
	case "toxinidir", "toxroot":
		return root
	case "envpython", "basepython":
		return "python"
	case "envbindir":
		return "bin"
	case "/":
		return "/"
	case "":
		return ":"
	case "tty":
		return fallback
	case "env":
		if hasFallback {
			return fallback
		}
	}
	return unknownValue
}

func (e *toxEnv) steps() []runner.Step {
	changeDir := e.setting("changedir", ".")[0]
	dir := path.Join(e.dir, changeDir)
	root := runner.Relative(dir, e.dir)
	env := map[string]string{}
	for _, line := range e.setting("setenv", strings.TrimSuffix("$PWD/"+root, "/.")) {
		name, value, ok := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		// These steer only what tox installs.
		if ok && !runner.HasAnyPrefix(name, "PIP_", "UV_", "VIRTUALENV_") {
			env[name] = strings.TrimSpace(value)
		}
	}
	var steps []runner.Step
	for _, line := range e.setting("commands", root) {
		script := strings.TrimSuffix(strings.TrimLeft(line, "-! "), " []")
		steps = append(steps, runner.Step{Dir: dir, Env: env, Script: script})
	}
	return steps
}
