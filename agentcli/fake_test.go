package agentcli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary also plays each CLI, when it is started under that name, and the programs around one.

// roleVariable makes it play "lingerer", a child that is hard to end, or "host", a caller that is about to be killed.
const roleVariable = "FAKE_ROLE"

// fakes is the folder in which it has the CLIs' names.
var fakes string

func TestMain(m *testing.M) {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	switch _, err := describe(Agent(name)); {
	case os.Getenv(roleVariable) == "lingerer":
		linger()
	case os.Getenv(roleVariable) == "host":
		actAsHost()
	case err == nil:
		actAsCLI(Agent(name))
	default:
		os.Exit(runTests(m))
	}
}

// runTests gives the examples a machine that has the stand-ins and nothing of the user's.
func runTests(m *testing.M) int {
	dir, err := os.MkdirTemp("", "agentcli-")
	defer os.RemoveAll(dir)
	self, selfErr := os.Executable()
	fakes, err = filepath.Join(dir, "bin"), errors.Join(err, selfErr, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	for _, a := range Agents() {
		err = errors.Join(err, install(self, fakePath(a)))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	realEnviron = os.Environ()
	for _, d := range descriptors() {
		os.Unsetenv(d.homeVariable)
	}
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CACHE_HOME", "LOCALAPPDATA"} {
		os.Setenv(name, dir)
	}
	os.Setenv("PATH", fakes+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return m.Run()
}

// realEnviron is what the Go tool needs.
var realEnviron []string

func fakePath(a Agent) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(fakes, string(a)+".exe")
	}
	return filepath.Join(fakes, string(a))
}

func install(self, path string) error {
	if runtime.GOOS != "windows" {
		return os.Symlink(self, path)
	}
	content, err := os.ReadFile(self)
	return errors.Join(err, os.WriteFile(path, content, 0o755))
}

// seen is what a stand-in was started with.
type seen struct {
	Args, Env []string
	Prompt    string
	// Files are those in its home and those that its arguments name, by their last name.
	Files map[string]string
}

// actAsCLI follows the script for this start in FAKE_DIR, or else plays a recording of the real CLI.
func actAsCLI(agent Agent) {
	d, _ := describe(agent)
	dir := os.Getenv("FAKE_DIR")
	if os.Args[len(os.Args)-1] == "--version" {
		version, err := os.ReadFile(filepath.Join(dir, "version"))
		if err != nil {
			version = []byte(d.tested)
		}
		fmt.Printf("%s (%s)\n", version, d.title)
		if string(version) == "broken" {
			os.Exit(3)
		}
		return
	}
	if dir == "" {
		recording, _ := recordings.ReadFile("testdata/" + string(agent) + "-work.jsonl")
		os.Stdout.Write(recording)
		return
	}
	earlier, _ := filepath.Glob(filepath.Join(dir, "seen-*"))
	script, err := os.ReadFile(filepath.Join(dir, fmt.Sprint("script-", len(earlier))))
	if err != nil {
		script, _ = os.ReadFile(filepath.Join(dir, "script-0"))
	}
	if strings.HasPrefix(string(script), "flood") {
		fmt.Fprint(os.Stderr, strings.Repeat(strings.Repeat("x", 999)+"\n", 300))
	}
	home := d.folderIn(os.Getenv(d.homeVariable))
	record(filepath.Join(dir, fmt.Sprint("seen-", len(earlier))), home)
	for line := range strings.Lines(string(script)) {
		perform(strings.TrimSuffix(line, "\n"), home)
	}
}

func record(path, home string) {
	prompt, _ := io.ReadAll(os.Stdin)
	s := seen{Args: os.Args[1:], Env: os.Environ(), Prompt: string(prompt), Files: map[string]string{}}
	files, _ := filepath.Glob(filepath.Join(home, "*"))
	nested, _ := filepath.Glob(filepath.Join(home, "agents", "*"))
	for _, file := range append(append(files, nested...), s.Args...) {
		if file = strings.TrimPrefix(file, "--image="); filepath.IsAbs(file) {
			if content, err := os.ReadFile(file); err == nil {
				s.Files[filepath.Base(file)] = string(content)
			}
		}
	}
	text, _ := json.Marshal(s)
	_ = os.WriteFile(path, text, 0o600)
}

func perform(line, home string) {
	verb, rest, _ := strings.Cut(line, " ")
	name, content, _ := strings.Cut(rest, " ")
	switch verb {
	case "err":
		fmt.Fprintln(os.Stderr, rest)
	case "raw":
		text, _ := strconv.Unquote(rest)
		fmt.Print(text)
	case "huge":
		fmt.Println(strings.Repeat("x", maxLineBytes+1))
	case "exit":
		code, _ := strconv.Atoi(rest)
		os.Exit(code)
	case "hang":
		time.Sleep(time.Hour)
	case "every":
		for ; ; time.Sleep(20 * time.Millisecond) {
			fmt.Println(strings.ReplaceAll(rest, "$N", fmt.Sprint(time.Now().UnixNano())))
		}
	case "on-term":
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGTERM)
		go func() {
			<-asked
			for step := range strings.SplitSeq(rest, " && ") {
				perform(step, home)
			}
		}()
	case "write":
		_ = os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700)
		_ = os.WriteFile(filepath.Join(home, name), []byte(content), 0o600)
	case "replace":
		_ = replaceFile(filepath.Join(home, name), []byte(content))
	case "use-sign-in":
		useSignIn(home, rest)
	case "usage-file":
		_ = os.WriteFile(os.Args[6], []byte(rest), 0o600)
	case "child":
		startLingerer(rest == "bare")
	case "git":
		git := exec.Command("git", strings.Fields(rest)...)
		git.Stdout, git.Stderr = os.Stderr, os.Stderr
		_ = git.Run()
	case "flood", "":
	default:
		fmt.Println(line)
	}
}

// startLingerer returns once the child has called in. It holds the CLI's pipes. A bare one has none of its environment.
func startLingerer(bare bool) {
	self, _ := os.Executable()
	child := exec.Command(self)
	child.Env, child.Stdout = append(os.Environ(), roleVariable+"=lingerer"), os.Stdout
	if bare {
		child.Env = []string{roleVariable + "=lingerer", "FAKE_PHONE=" + os.Getenv("FAKE_PHONE"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}
	}
	ready, _ := child.StderrPipe()
	detach(child)
	_ = child.Start()
	_, _ = bufio.NewReader(ready).ReadString('\n')
}

// linger keeps a connection to the test open for as long as it lives, which shows its end on any system.
func linger() {
	signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
	line, err := net.Dial("tcp", os.Getenv("FAKE_PHONE"))
	fmt.Fprintln(os.Stderr, err)
	if err == nil {
		_, _ = io.Copy(line, line)
	}
}

// actAsHost runs a CLI and waits to be killed. Unguarded, it starts the CLI with nothing to end it.
func actAsHost() {
	os.Unsetenv(roleVariable)
	o := Options{StateDir: os.Getenv("FAKE_STATE")}
	if os.Getenv("FAKE_UNGUARDED") != "" {
		o.Spawn = plainSpawn
	}
	_, err := New(o).Run(context.Background(), Request{Agent: Claude, Prompt: "Work.", Dir: os.Getenv("FAKE_DIR"), Permission: Unrestricted})
	fmt.Println(err)
}

// plainSpawn is a Spawner with no way to end what it starts.
func plainSpawn(l Launch) (*Process, error) {
	cmd := exec.Command(l.Path, l.Args...)
	cmd.Env, cmd.Dir = l.Env, l.Dir
	stdin, _ := cmd.StdinPipe()
	stdout, w, _ := os.Pipe()
	defer w.Close()
	cmd.Stdout, cmd.Stderr = w, w
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Process{PID: cmd.Process.Pid, Stdin: stdin, Stdout: stdout, Wait: func() (int, error) {
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode(), nil
	}}, nil
}
