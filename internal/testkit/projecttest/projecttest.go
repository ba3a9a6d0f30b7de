// Package projecttest builds small real projects for the tests of copies and worktrees.
package projecttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Files maps paths to contents. A content that starts with "#!" makes a program, and "-> TARGET" a link.
type Files map[string]string

// Isolate keeps the developer's git configuration and virtual environment away from the tests. Call it in TestMain.
func Isolate() {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "PYTHON") || name == "VIRTUAL_ENV" || name == "EMAIL" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

// Need says that a test runs programs of a toolchain. It skips the test under -short, since those are slow. If one is
// missing it skips the test too, or fails it in CI.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	SkipIfShort(t, "it runs "+strings.Join(programs, " and "))
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacking(t, program)
		}
	}
}

// SkipIfShort skips a slow test under -short, and says why it is slow.
func SkipIfShort(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped with -short: " + why)
	}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Folder returns a new folder, with no link in its path.
func Folder(t testing.TB) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell and links")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	return dir
}

// Repo returns a repository named shop, with the files committed if there are any.
func Repo(t testing.TB, files Files) string {
	t.Helper()
	dir := filepath.Join(Folder(t), "shop")
	Check(t, os.Mkdir(dir, 0o755))
	Sh(t, dir, "git init -q -b main . && git config user.name Ada && git config user.email ada@example.com")
	Write(t, dir, files)
	if len(files) > 0 {
		Sh(t, dir, "git add -A && git commit -qm start")
	}
	return dir
}

// Write makes or replaces the files.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		file := filepath.Join(dir, name)
		Check(t, os.MkdirAll(filepath.Dir(file), 0o755))
		Check(t, os.RemoveAll(file))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			Check(t, os.Symlink(target, file))
		case strings.HasPrefix(content, "#!"):
			Check(t, os.WriteFile(file, []byte(content), 0o755))
		default:
			Check(t, os.WriteFile(file, []byte(content), 0o644))
		}
	}
}

// Try runs a script with more variables, and returns all that it printed, trimmed.
func Try(dir, script string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "PWD="+dir), env...)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// Sh is Try for a script that must succeed.
func Sh(t testing.TB, dir, script string, env ...string) string {
	t.Helper()
	out, err := Try(dir, script, env...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

// Want checks what a script prints.
func Want(t testing.TB, want, dir, script string, env ...string) {
	t.Helper()
	if got := Sh(t, dir, script, env...); got != want {
		t.Errorf("%s printed\n%s\nwant\n%s", script, got, want)
	}
}

// Stamps describes everything in dir but its .git, so that any write there changes the result.
func Stamps(t testing.TB, dir string) string {
	t.Helper()
	var out strings.Builder
	Check(t, filepath.Walk(dir, func(file string, info fs.FileInfo, err error) error {
		if file == filepath.Join(dir, ".git") {
			return fs.SkipDir
		}
		if err == nil {
			fmt.Fprintln(&out, file, stamp.Of(info))
		}
		return err
	}))
	return out.String()
}

// NodeWorkspace returns a repository in which "npm" or "pnpm" has installed two packages of its own, and from a file a
// third party's plugin whose peer is one of those. ShowNode prints lib's value by three routes.
func NodeWorkspace(t testing.TB, manager string) string {
	t.Helper()
	Need(t, "node", manager)
	own := "*"
	install := "npm install --offline --no-audit --no-fund --cache ../cache"
	if manager == "pnpm" {
		own = "workspace:*"
		install = "pnpm install --offline --no-frozen-lockfile --store-dir ../store --cache-dir ../cache"
	}
	dir := Repo(t, Files{
		".gitignore":                "node_modules\n",
		"package.json":              `{"name": "shop", "private": true, "workspaces": ["packages/*"]}`,
		"pnpm-workspace.yaml":       "packages: ['packages/*']\n",
		"packages/lib/package.json": `{"name": "@shop/lib", "version": "1.0.0", "bin": {"lib-value": "cli.js"}}`,
		"packages/lib/index.js":     `module.exports = "user"`,
		"packages/lib/cli.js":       "#!/usr/bin/env node\nconsole.log(require('./index.js'))",
		"packages/app/package.json": `{"name": "app", "version": "1.0.0", "dependencies": {"@shop/lib": "` + own +
			`", "plugin": "file:../../plugin.tgz", "pad": "file:../../pad.tgz"}}`,
		"plugin.tgz": Tarball(t, `{"name": "plugin", "version": "1.0.0", "peerDependencies": {"@shop/lib": "*"}}`, `module.exports = require("@shop/lib")`),
		"pad.tgz":    Tarball(t, `{"name": "pad", "version": "1.0.0"}`, `module.exports = __dirname`),
	})
	Sh(t, dir, install+" && git add -A && git commit -qm lock", "npm_config_update_notifier=false")
	return dir
}

// ShowNode is for the top of a NodeWorkspace.
const ShowNode = `cd packages/app; PATH="$PWD/node_modules/.bin:$PWD/../../node_modules/.bin:$PATH"
echo $(node -p 'require("@shop/lib") + " " + require("plugin")') $(lib-value)`

// Tarball returns an npm package with one file of code.
func Tarball(t testing.TB, manifest, index string) string {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for name, content := range map[string]string{"package/package.json": manifest, "package/index.js": index} {
		Check(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		Check(t, err)
	}
	Check(t, archive.Close())
	Check(t, zipped.Close())
	return out.String()
}

// Python is the system's interpreter, which unlike a version manager's can see the system's pytest.
const Python = "/usr/bin/python3"

// VirtualEnv makes an environment that has the system's packages and a pytest script, and returns its site-packages.
func VirtualEnv(t testing.TB, venv string) string {
	t.Helper()
	Need(t, Python, "pytest")
	Sh(t, "/", Python+" -m venv --without-pip --system-site-packages "+deps.ShellQuote(venv))
	Write(t, venv, Files{"bin/pytest": "#!" + venv + "/bin/python\nimport sys, pytest\nsys.exit(pytest.console_main())\n"})
	sites, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages"))
	return sites[0]
}

// Confiner finds the sandbox that this host allows, with stateDir hidden. It skips the test if there is none, or fails it in CI.
func Confiner(t testing.TB, stateDir string, env ...string) *sandbox.Confiner {
	t.Helper()
	confiner, err := sandbox.Plan(t.Context(), sandbox.Options{Environ: append(os.Environ(), env...), Paths: config.Paths{State: stateDir}, Toolchains: ecosystem.Toolchains()})
	if errors.Is(err, sandbox.ErrUnavailable) {
		Lacking(t, "a sandbox")
	}
	Check(t, err)
	return confiner
}

// Lacking skips a test that needs something of the machine, or fails it in CI.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Sandbox opens a sandbox of Confiner's on an area.
func Sandbox(t testing.TB, stateDir string, area sandbox.Area) *proc.Shell {
	t.Helper()
	confiner := Confiner(t, stateDir)
	box, err := confiner.Open(area)
	Check(t, err)
	t.Cleanup(func() { box.Close() })
	return box.Shell
}

// WantIn is Want for a script that runs in shell.
func WantIn(t testing.TB, shell *proc.Shell, want, dir, script string) {
	t.Helper()
	var out strings.Builder
	exit, err := shell.Run(t.Context(), proc.Command{Script: "set -e; " + script, Dir: dir, Stdout: &out, Stderr: &out})
	if got := strings.TrimSpace(out.String()); err != nil || exit.Code != 0 || got != want {
		t.Errorf("%s ended with %d, %v and printed\n%s\nwant\n%s", script, exit.Code, err, got, want)
	}
}
