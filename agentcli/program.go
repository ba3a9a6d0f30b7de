package agentcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/winexec"
)

const (
	probeTimeout = 8 * time.Second
	// startTimeout is longer, so that a busy machine does not cost a run.
	startTimeout = time.Minute
	// probeLifetime is how long a probe's result stands for later runs.
	probeLifetime = 10 * time.Minute
)

// ErrNotInstalled means that a CLI was not found.
var ErrNotInstalled = errors.New("not installed")

// program is an installed command.
type program struct {
	// path is what to execute, and args what comes before the command's own.
	path string
	args []string
	env  []string
	// files must be readable for it to run.
	files   []string
	version string
	probed  time.Time
}

// lookPath finds a command on PATH, or returns "". It passes over relative folders, in which a project could put a
// program of its own.
func (e environment) lookPath(name string) string {
	if e.goos == "windows" {
		return winexec.LookPath(name, filepath.SplitList(e.get("PATH")), e.get("PATHEXT"))
	}
	for _, dir := range filepath.SplitList(e.get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// locate finds a command by its name or its path. On Windows it looks through an npm shim.
func (e environment) locate(command string) (p program, err error) {
	p.path = command
	if filepath.Base(command) == command {
		p.path = e.lookPath(command)
	}
	if p.path == "" || !lookup.Exists(p.path) {
		return p, ErrNotInstalled
	}
	if p.path, err = filepath.Abs(p.path); err != nil || e.goos != "windows" {
		return p, err
	}
	p.path, p.args, err = winexec.Unshim(p.path, e.lookPath("node"))
	return p, err
}

// Installed reports whether the CLI's command can be found. It runs nothing.
func (r *Runner) Installed(agent Agent) bool {
	_, err := r.environ.locate(r.command(agent))
	return err == nil
}

func (r *Runner) command(agent Agent) string {
	if path := r.options.Paths[agent]; path != "" {
		return path
	}
	return string(agent)
}

// workingProgram returns a CLI that has lately answered --version. On Windows it mends an install that npm left half
// done.
func (r *Runner) workingProgram(ctx context.Context, d *descriptor, u user) (program, error) {
	if known, ok := r.programs.Load(d.agent); ok && time.Since(known.(program).probed) < probeLifetime {
		return known.(program), nil
	}
	p, err := r.probeAgent(ctx, d, u, startTimeout)
	if err != nil && r.environ.goos == "windows" {
		if repaired := winexec.Repair(filepath.SplitList(r.environ.get("PATH")), string(d.agent)); repaired {
			p, err = r.probeAgent(ctx, d, u, startTimeout)
		}
	}
	switch {
	case errors.Is(err, ErrNotInstalled):
		return p, fmt.Errorf("%s is %w: %s was not found. Install it with: %s", d.title, err, r.command(d.agent), d.setup.Install)
	case err != nil:
		return p, fmt.Errorf("%s does not work: %w. Install it again with: %s", d.title, err, d.setup.Install)
	}
	r.programs.Store(d.agent, p)
	return p, nil
}

// probeAgent asks for the version in an empty home.
func (r *Runner) probeAgent(ctx context.Context, d *descriptor, u user, timeout time.Duration) (program, error) {
	p, err := r.environ.locate(r.command(d.agent))
	if err != nil {
		return p, err
	}
	if resolved, err := filepath.EvalSymlinks(p.path); err == nil {
		// Some installers put the program in the CLI's own folder, which a sandbox hides.
		if below, ok := paths.Below(u.folder, resolved); ok {
			top, _, _ := strings.Cut(below, string(filepath.Separator))
			p.files = []string{filepath.Join(u.folder, top)}
		}
	}
	s, err := r.newScratch()
	if err != nil {
		return p, err
	}
	defer s.remove()
	if d.agent == Copilot {
		// It unpacks its code when first run. Done here, that code need not be writable in a run.
		cache := filepath.Join(r.options.StateDir, "copilot")
		p.env = []string{"COPILOT_CACHE_HOME=" + cache}
		p.files = append(p.files, cache)
	}
	env := r.environ.withoutSecrets(nil, r.options.Secrets).hardened()
	env.set(d.quiet...)
	env.set(p.env...)
	env.set(d.homeVariable + "=" + s.output())
	err = p.probe(ctx, env, s.output(), timeout)
	return p, err
}

func (p *program) probe(ctx context.Context, env environment, dir string, timeout time.Duration) error {
	process, err := Spawn(Launch{Path: p.path, Args: slices.Concat(p.args, []string{"--version"}), Env: env.entries, Dir: dir})
	if err != nil {
		return err
	}
	defer closeStreams(process)
	process.Stdin.Close()
	const limit = 4 << 10
	stdout := readInBackground(process.Stdout, limit)
	stderr := readInBackground(process.Stderr, limit)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(limited, func() { _ = process.Kill() })()
	code, err := process.Wait()
	late := limited.Err() != nil
	_ = process.Kill() // which closes the pipes
	switch output := <-stdout; {
	case ctx.Err() != nil:
		return ctx.Err()
	case late:
		return fmt.Errorf("%s --version gave no answer in %s", p.path, timeout)
	case err != nil || code != 0:
		return fmt.Errorf("%s --version exited with code %d: %s", p.path, code, clip(strings.TrimSpace(<-stderr+output), 2*sampleLength))
	default:
		p.version = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(output)
		p.probed = time.Now()
	}
	return nil
}

// readInBackground delivers the start of a stream, and discards the rest so that the writer never blocks.
func readInBackground(r io.Reader, limit int64) <-chan string {
	text := make(chan string, 1)
	go func() {
		start, _ := io.ReadAll(io.LimitReader(r, limit)) // what came is all there is
		text <- string(start)
		_, _ = io.Copy(io.Discard, r)
	}()
	return text
}

// untested returns a warning for a version outside the tested range, or "".
func (d *descriptor) untested(version string) string {
	var got, want [3]int
	_, err := fmt.Sscanf(version, "%d.%d.%d", &got[0], &got[1], &got[2])
	_, _ = fmt.Sscanf(d.tested, "%d.%d.%d", &want[0], &want[1], &want[2])
	tested := fmt.Sprintf("the tested versions (%d.%d.x from %s)", want[0], want[1], d.tested)
	switch {
	case err != nil:
		return fmt.Sprintf("%s names no version, and may be outside %s", d.title, tested)
	case got[0] != want[0] || got[1] != want[1] || got[2] < want[2]:
		return fmt.Sprintf("%s %s is outside %s, so its flags and output may differ", d.title, version, tested)
	}
	return ""
}

func defaultStateDir() string {
	if cache, err := os.UserCacheDir(); err == nil {
		return filepath.Join(cache, "agentcli")
	}
	return ""
}
