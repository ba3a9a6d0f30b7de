// Picture runs tenon demo in tmux, and prints the screen in the middle of the run as SVG, for the README:
//
//	go run ./internal/testkit/picture ./tenon > docs/guides/terminal.svg
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	columns = 96
	// The picture is taken when the screen shows moment. By then, typed is on the input line.
	moment   = "> Caught."
	typed    = "Keep the prices in cents"
	patience = time.Minute
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./internal/testkit/picture PATH-OF-TENON")
		os.Exit(2)
	}
	screen, err := record(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Print(draw(screen))
}

// record returns the screen with its colour codes, from the run's first line on.
func record(program string) (string, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	home, err := os.MkdirTemp("", "picture")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	t := tmux{home}
	if _, err := t.run("new-session", "-d", "-x", strconv.Itoa(columns), "-y", "100", program, "demo"); err != nil {
		return "", err
	}
	defer t.run("kill-server") //nolint:errcheck // it may have ended with the demo
	if _, err := t.await("Type to steer"); err != nil {
		return "", err
	}
	if _, err := t.run("send-keys", "-l", typed); err != nil {
		return "", err
	}
	screen, err := t.await(moment)
	_, fromRun, _ := strings.Cut(screen, "\n\n")
	return strings.TrimRight(fromRun, "\n"), err
}

// tmux is a server of its own, whose programs have an empty home.
type tmux struct{ home string }

func (t tmux) run(args ...string) (string, error) {
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(t.home, "socket")}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.home}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}

func (t tmux) await(text string) (screen string, err error) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if screen, err = t.run("capture-pane", "-p", "-e"); err != nil || strings.Contains(screen, text) {
			return screen, err
		}
	}
	return "", errors.New("the demo never showed: " + text)
}
