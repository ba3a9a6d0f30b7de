package shell

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Detect finds the checks of the folders that no other ecosystem covers.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return scriptChecks(s, s.Found) }

// outsidePrograms are what tests of any language commonly start.
var outsidePrograms = strings.Fields(`bats prove perl shellcheck zsh fish git hg svn curl wget ssh gpg openssl jq docker docker-compose podman kubectl helm
	terraform psql pg_ctl pg_config initdb postgres mysql mysqld sqlite3 redis-server redis-cli mongod memcached etcd nginx
	ffmpeg ffprobe dot pandoc pdflatex msgfmt xgettext protoc chromium chromedriver geckodriver firefox clang g++ pkg-config`)

// Kit describes make, just, Task and the shells.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name:     "shell",
		Programs: append([]string{"make", "just", "task"}, outsidePrograms...),
		Wrappers: []string{"make", "just", "task", "sh", "bash"},
		Classify: func(c runner.Call) (runner.Kind, bool) { return runner.KindLint, c.Name() == "shellcheck" },
		Tasks: func(tree fs.FS, dir string, names []string) []runner.Task {
			return slices.Concat(taskfileTasks(tree, dir, names), justTasks(tree, dir, names), makeTasks(tree, dir, names))
		},
		Environment: renewSources,
		Follow:      followTaskRunner,
		Unstartable: runner.Finding(`(?m)sh: (?:(?:line )?\d+: )?([\w.+-]+): (?:command )?not found`),
	}
}
