package mcpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/winexec"
)

// Of what a program prints beside its messages, keptOutput bytes are masked before the last shownOutput are shown.
const keptOutput, shownOutput = 16 << 10, 600

// program is a server that tenon started, and owns with all its descendants.
type program struct {
	shell    *proc.Shell
	process  *proc.Process
	messages *io.PipeReader
	mask     func(string) string
	// exited is closed once code is set and the output has been read.
	exited   chan struct{}
	code     int
	tooLarge atomic.Bool

	mu     sync.Mutex
	output []byte
}

func (s *server) startProgram() (*program, error) {
	env, err := s.environment()
	if err != nil {
		return nil, err
	}
	args, dir, err := s.commandLine(proc.Getenv(env))
	if err != nil {
		return nil, err
	}
	p := &program{shell: proc.NewShell(proc.ShellOptions{Env: env}), mask: s.options.Mask, exited: make(chan struct{})}
	p.process, err = p.shell.Start(args, dir)
	if err != nil {
		return nil, errors.Join(err, p.shell.Close())
	}
	var reading sync.WaitGroup
	var toSession *io.PipeWriter
	p.messages, toSession = io.Pipe()
	reading.Go(func() { p.sortOutput(toSession) })
	reading.Go(func() { _, _ = io.Copy(p, p.process.Stderr) })
	go func() {
		p.code, _ = p.process.Wait()
		_ = p.shell.Close() // a child that it left would keep the pipes open
		reading.Wait()
		close(p.exited)
	}()
	return p, nil
}

// environment returns the few variables that any program needs, and those that the settings give.
func (s *server) environment() ([]string, error) {
	values := map[string]string{}
	for _, name := range config.MCPInherited() {
		if value := s.options.Getenv(name); value != "" {
			values[name] = value
		}
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		value, err := s.expand(s.Env[name], nil)
		if err != nil {
			return nil, err
		}
		values[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env, nil
}

// commandLine returns the program's arguments and its folder, by default that of the settings.
// In the workspace, npx or python -m would load files that a model can write.
func (s *server) commandLine(getenv func(string) string) (args []string, dir string, err error) {
	base := filepath.Dir(s.options.Paths.ConfigFile)
	if _, err := os.Stat(base); err != nil || !filepath.IsAbs(base) {
		base = s.options.Paths.State
	}
	args = append([]string{s.Dir}, s.Command...)
	for i := range args {
		args[i], err = s.expand(args[i], nil)
		if err != nil {
			return nil, "", err
		}
	}
	dir = absolute(args[0], base)
	found, err := findProgram(args[1], dir, getenv)
	return append(found, args[2:]...), dir, err
}

func absolute(path, base string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// findProgram returns the program's absolute path, and after it any arguments that must go first.
func findProgram(name, dir string, getenv func(string) string) ([]string, error) {
	folders := filepath.SplitList(getenv("PATH"))
	file := name
	if filepath.Base(name) != name {
		path := absolute(name, dir)
		folders = []string{filepath.Dir(path)}
		file = filepath.Base(path)
	}
	for _, folder := range slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) }) {
		path, err := exec.LookPath(filepath.Join(folder, file))
		if err != nil {
			continue
		}
		if runtime.GOOS != "windows" {
			return []string{path}, nil
		}
		path, first, err := winexec.Unshim(path, winexec.LookPath("node", filepath.SplitList(getenv("PATH")), ".exe"))
		return append([]string{path}, first...), err
	}
	return nil, fmt.Errorf("there is no program %q to run; install it, or give its full path as the server's command", name)
}

// sortOutput passes messages on, and keeps aside the banners and logs that many servers print among them.
func (p *program) sortOutput(toSession *io.PipeWriter) {
	defer toSession.Close()
	lines := bufio.NewScanner(p.process.Stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\xef\xbb\xbf")))
		var to io.Writer = toSession
		if _, err := jsonrpc.DecodeMessage(line); err != nil {
			to = p
		}
		_, _ = fmt.Fprintf(to, "%s\n", line) // it fails once the session is closed
	}
	p.tooLarge.Store(errors.Is(lines.Err(), bufio.ErrTooLong))
}

// Write keeps the end of what the program printed.
func (p *program) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, text[max(len(text)-keptOutput, 0):]...)
	p.output = slices.Delete(p.output, 0, max(len(p.output)-keptOutput, 0))
	return len(text), nil
}

func (p *program) transport() mcp.Transport {
	return &mcp.IOTransport{Reader: p.messages, Writer: p.process.Stdin, MaxLineLength: -1}
}

func (p *program) describe(err error) error {
	if p.tooLarge.Load() {
		return errTooLarge
	}
	_, late := errors.AsType[startTimeoutError](err)
	if !late && refusalIn(err) == nil && p.hasExited(0) {
		err = fmt.Errorf("its program ended with exit code %d", p.code)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	printed := strings.TrimSpace(p.mask(string(p.output)))
	ending := strings.ToValidUTF8(printed[max(len(printed)-shownOutput, 0):], "")
	return fmt.Errorf("%w. It last printed: %s", err, cmp.Or(ending, "nothing"))
}

func (p *program) hasExited(timeout time.Duration) bool {
	select {
	case <-p.exited:
	case <-time.After(timeout):
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// close ends the program's input, then asks it to end, then kills it.
func (p *program) close() {
	p.process.Stdin.Close()
	p.messages.Close()
	if !p.hasExited(grace / 2) {
		p.process.Terminate()
		p.hasExited(grace)
	}
	_ = p.shell.Close()
	p.process.Stdout.Close()
	p.process.Stderr.Close()
}
