package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

// detachedVariable tells a process that it is the background half of a --detach.
const detachedVariable = "TENON_DETACHED_CHILD"

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVar(detach, "detach", false, "go on in the background, and print the run's id")
}

// isDetached reports whether this process is the background half of a --detach.
func (a *app) isDetached() bool { return a.getenv(detachedVariable) != "" }

// environ returns the environment for child commands. It leaves out detachedVariable, since one of them might be tenon.
func environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, detachedVariable+"=") })
}

// detach runs this same command line again in the background, with input as JSON on its standard input. The child prints
// its first event once that is stored and nothing after; if it exits first, its error and exit code are ours.
func (a *app) detach(ctx context.Context, input any) error {
	s, err := a.host.Store()
	if err != nil {
		return err
	}
	log, err := os.CreateTemp(s.Dir, "detach-*.log")
	if err != nil {
		return err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	child, firstLine, err := a.startChild(log, input)
	if err != nil {
		return fmt.Errorf("start the background process: %w", err)
	}
	cancelKill := context.AfterFunc(ctx, func() { _ = child.Process.Kill() }) // it may have exited already
	line, _ := firstLine.ReadBytes('\n')                                      // a child that prints nothing is dealt with below
	cancelKill()
	if logged, err := os.ReadFile(log.Name()); err == nil {
		fmt.Fprintf(a.stderr, "%s", logged)
	}
	var first event.Event
	if first.UnmarshalJSON(line) != nil {
		return childExit(child.Wait())
	}
	// Move the log to the run's folder, where the output of a later crash can be found. On Windows this fails, as the file is open.
	_ = os.Rename(log.Name(), filepath.Join(s.RunDir(first.Run), "stderr.log"))
	if a.json {
		_, err = a.verbatim().Write(line)
		return err
	}
	fmt.Fprintln(a.stdout, first.Run)
	a.tell("Run %[1]s goes on in the background%[2]s. Follow it with: tenon logs %[1]s -f", first.Run, describeBudget(first))
	return nil
}

// describeBudget describes the budget of the work that the event starts or resumes, as the end of a sentence. It is empty for any other event.
func describeBudget(e event.Event) string {
	if limit := prose.Limit(e); limit != "" {
		return ", with a limit of " + limit
	}
	return ""
}

func (a *app) startChild(stderr *os.File, input any) (*exec.Cmd, *bufio.Reader, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	child := exec.Command(self, a.args...)
	child.Env = append(os.Environ(), detachedVariable+"=1")
	child.Stderr = stderr
	child.SysProcAttr = detachedProcAttr()
	data, err := json.Marshal(input)
	if err != nil {
		return nil, nil, err
	}
	child.Stdin = bytes.NewReader(data)
	stdout, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	return child, bufio.NewReader(stdout), err
}

func childExit(err error) error {
	var exit *exec.ExitError
	if errors.As(err, &exit) && exit.ExitCode() > 0 {
		return exitError{code: exit.ExitCode()}
	}
	return err
}
