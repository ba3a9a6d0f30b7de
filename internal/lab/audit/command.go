package audit

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

var goTestLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^go test((?: +\.[\w./-]*)*)(?: +-run[ =](?:'([^'/]+)'|"([^"/]+)"|([\w^$.*]+)))?$`)
})

// goCommand is a claim such as "go test ./cart -run '^TestRate'". It selects tests, and is never given to a shell.
type goCommand struct {
	// packages are from the top of the tree, and may end in "/...".
	packages []string
	run      *regexp.Regexp
}

func (a *auditor) goCommandOf(claim string) (goCommand, bool) {
	m := goTestLine().FindStringSubmatch(claim)
	if m == nil {
		return goCommand{}, false
	}
	run, err := regexp.Compile(m[2] + m[3] + m[4])
	c := goCommand{run: run}
	for _, name := range strings.Fields(m[1]) {
		c.packages = append(c.packages, a.fromTop(name))
	}
	if c.packages == nil {
		c.packages = []string{a.fromTop(".")}
	}
	return c, err == nil
}

func (c goCommand) selects(t runner.Test) bool {
	function, _, _ := strings.Cut(t.Name, "/")
	return c.run.MatchString(function) && slices.ContainsFunc(c.packages, func(name string) bool {
		return name == t.Unit || path.Base(name) == "..." && paths.Within(path.Dir(name), t.Unit)
	})
}
