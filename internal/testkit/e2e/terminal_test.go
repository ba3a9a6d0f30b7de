//go:build unix

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// terminal is tenon on the screen of a tmux server of its own.
type terminal struct {
	*rig
	socket string
}

func (r *rig) onTerminal(commandLine string) terminal {
	need(r, "tmux")
	term := terminal{r, filepath.Join(r.home, "tmux")}
	term.tmux("new-session", "-d", "-x", "100", "-y", "50", "trap : INT; "+binary+" "+commandLine+`; echo "exit $?"; sleep 600`)
	r.Cleanup(func() { term.tmux("kill-server") })
	return term
}

func (t terminal) tmux(args ...string) string {
	t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", filepath.Base(t.socket)}, args...)...)
	cmd.Dir, cmd.Env = t.home, append(t.env, "SHELL=/bin/sh")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (t terminal) await(text string) (screen string) {
	t.Helper()
	t.eventually("the screen shows "+text, func() bool {
		screen = t.tmux("capture-pane", "-p", "-e")
		return strings.Contains(screen, text)
	})
	return screen
}

func TestOnATerminalTheUserSeesStatusAnswersAndInterrupts(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("[tool_permissions]\nbash = 'ask'\n")
	r.model(bash("sleep 500"))
	term := r.onTerminal("run -C " + r.dir + " Wait.")

	contains(t, term.await("[y]es"), "Run this command?", "sleep 500")
	term.tmux("send-keys", "y", "Enter")
	contains(t, term.await("· bash sleep 500"), "work · ", " of $10.00", "\x1b[")
	term.tmux("send-keys", "C-c")

	screen := term.await("exit 130")
	contains(t, screen, "stopped", "tenon resume")
	lacks(t, screen, "· bash sleep 500")
	equal(t, "status", r.receipt().Status, event.Stopped)
}

func TestNoColorGivesPlainLinesOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.env = append(r.env, "NO_COLOR=1")
	r.model(write("a", "a"), mt.Say("Done."))
	lacks(t, r.onTerminal("run -C "+r.dir+" Write.").await("exit 0"), "\x1b[")
}
