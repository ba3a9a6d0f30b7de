//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const inputHint = "Type to steer the run"

// inShell opens a shell with job control on a terminal of that width, in the project's folder. Debian's sh does not
// mend a terminal's settings after a program, as bash does.
func (r *rig) inShell(columns int) terminal {
	need(r, "tmux")
	term := terminal{r, filepath.Join(r.home, "tmux")}
	term.tmux("new-session", "-d", "-x", strconv.Itoa(columns), "-y", "150", "-c", r.dir, "-e", "PS1=ready$ ", "sh -i")
	r.Cleanup(func() { term.tmux("kill-server") })
	term.shell(fmt.Sprintf(`tenon() { %s "$@"; }; stty -g >~/settings; clear`, binary))
	return term
}

// enter types a line and presses Enter.
func (t terminal) enter(line string) { t.tmux("send-keys", "-l", line+"\r") }

// shows waits for a text, and returns the screen without its colours.
func (t terminal) shows(text string) (screen string) {
	t.Helper()
	defer func() {
		if !strings.Contains(screen, text) {
			t.Logf("the screen:\n%s", strings.TrimSpace(screen))
		}
	}()
	t.eventually("the screen shows "+text, func() bool {
		screen = t.tmux("capture-pane", "-p")
		return strings.Contains(screen, text)
	})
	return screen
}

var shellCommands atomic.Int64

// shell runs a command to its end, and returns the screen.
func (t terminal) shell(command string) string {
	t.Helper()
	n := shellCommands.Add(1)
	t.enter(fmt.Sprintf(`%s; echo "done"%d.`, command, n))
	return t.shows(fmt.Sprintf("done%d.", n))
}

func (t terminal) awaitPrompt() {
	t.Helper()
	t.eventually("the shell is back", func() bool { return strings.HasSuffix(strings.TrimSpace(t.shows("")), "ready$") })
}

func (t terminal) isAsItWas() {
	t.Helper()
	t.shell("stty -g >~/now")
	equal(t, "the terminal's settings", t.read(filepath.Join(t.home, "now")), t.read(filepath.Join(t.home, "settings")))
}

// brokeNoLine fails if the terminal had to break a line of tenon's because that was too wide. Commands and paths may be.
func (t terminal) brokeNoLine(columns int) {
	t.Helper()
	for line := range strings.Lines(t.tmux("capture-pane", "-p", "-J", "-S", "-")) {
		line = strings.TrimRight(line, " \n")
		staysWhole := strings.Contains(line, "ready$") || strings.Contains(line, filepath.Dir(t.home)) || strings.HasPrefix(strings.TrimSpace(line), "tenon ")
		if fit.Width(line) > columns && !staysWhole {
			t.Errorf("this is wider than %d columns: %s", columns, line)
		}
	}
}

// held returns a turn that the model gives only once it has been let go.
func held(t testing.TB, turn mt.Turn) (_ mt.Turn, letGo func()) {
	var free atomic.Bool
	turn.Until = free.Load
	letGo = func() { free.Store(true) }
	t.Cleanup(letGo)
	return turn, letGo
}

const markedUp = "## What I did\n\nThe **total** in `cart.txt` is now right, which took a sentence that is far too long for any one line of " +
	"a terminal that is in common use. \x1b]0;owned\a&#27;[2J\n\n| File | Why |\n|---|---|\n| cart.txt | 合計が間違っていた |\n"

func TestATerminalShowsEditsFailuresAndMarkdownWithinItsWidth(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"cart.txt": "one\ntwo\nthree\n"})
	r.model(read("cart.txt"), edit("cart.txt", "two", "2"), bash("echo made >by-shell.txt; seq 101 130; exit 3"), mt.Say(markedUp))
	term := r.inShell(80)

	screen := term.shell("tenon run '買い物籠の合計を直して、それから、その説明をできるだけ長く丁寧に書いてください。'")

	shown := []string{"2 - two", "2 + 2", "1 + made", "| 130\n    exit code 3", "> What I did", "The total in cart.txt", "cart.txt  合計が間違っていた"}
	contains(t, screen, append(shown, `\x1b]0;owned`, "commands run in a", "changed cart.txt (saved as step 1)")...)
	lacks(t, screen, "| 101", "**", "##", "`cart", "|---", inputHint, "blueprint")
	lacks(t, term.tmux("display", "-p", "#{pane_title}"), "owned")
	term.brokeNoLine(80)
	contains(t, term.shell("clear; tenon logs last"), shown...)
	term.shell("tenon ls; tenon cost; tenon help; tenon verify --help")
	term.brokeNoLine(80)
	term.isAsItWas()

	piped := r.tenon(0, "logs", "last").stdout.String()
	contains(t, piped, "  bash echo made >by-shell.txt; seq 101 130; exit 3\n    exit code 3\n", strings.Split(markedUp, "\x1b")[0][15:])
	lacks(t, piped, "2 + 2", "| 130")
	term.shell("clear; tenon show last --json")
	contains(t, term.tmux("capture-pane", "-p", "-J", "-S", "-"), "**total** in `cart.txt` is now right, which took a sentence that is far too long for any one line")
}

func TestATerminalShowsTheLinesThatACodingCLIEdits(t *testing.T) {
	t.Parallel()
	d := newDriven(t, agenttest.Named("claude"))
	last, _ := held(t, mt.Say("Done."))
	d.play(mt.Sequence(mt.Use("Write", "file_path", d.path("new.txt"), "content", "by the CLI\n"), last))
	term := d.inShell(120)
	term.enter("tenon " + runner.QuoteAll(d.args()))
	term.shows("1 + by the CLI")
	term.tmux("send-keys", "C-c")
	term.awaitPrompt()
}

func TestWhatIsTypedSteersARunAndNeverReachesTheShell(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	first, answerFirst := held(t, bash("echo one >one.txt"))
	last, answerLast := held(t, mt.Say("Done."))
	server := r.model(first, last, mt.Say("Done again."))
	term := r.inShell(80)
	term.enter("tenon run Work.")
	term.shows(inputHint)

	term.enter("touch typed")
	term.shows("message: touch typed")
	term.tmux("set-buffer", "touch pasted\ntouch too\n", ";", "paste-buffer", "-p")
	term.shows("❯ touch pasted↵touch too↵")
	term.tmux("send-keys", "Enter")
	term.shows("message: touch pasted touch too")

	term.tmux("send-keys", "-l", "touch isn't finished")
	term.shows("❯ touch isn't finished")
	answerFirst()
	term.shows("echo one")
	term.tmux("resize-window", "-x", "60")
	term.tmux("send-keys", "-l", " yet")
	equal(t, "input lines", strings.Count(term.shows("❯ touch isn't finished yet"), "❯"), 1)
	answerLast()
	screen := term.shows("was not sent")
	term.isAsItWas()

	contains(t, server.Requests()[1].Text(), "touch typed", "touch pasted\ntouch too")
	lacks(t, screen, "❯", "waiting for the model")
	command := fmt.Sprintf(`tenon msg %s 'touch isn'\''t finished yet'`, r.receipt().Run)
	term.shows(command)
	term.shell(command)
	contains(t, server.Requests()[2].Text(), "touch isn't finished yet")
	equal(t, "files that the shell made", r.exists("typed") || r.exists("pasted") || r.exists("too"), false)
}

func TestKeysFromBeforeAQuestionDoNotAnswerIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("[tool_permissions]\nbash = 'ask'\n")
	call, letGo := held(t, bash("touch allowed"))
	r.model(call, write("a.txt", "a"), mt.Say("Done."))
	term := r.inShell(100)
	term.enter("tenon run Work.")
	term.shows(inputHint)

	term.tmux("send-keys", "oka")
	term.shows("❯ oka")
	letGo()
	term.shows("This is still your message")
	term.tmux("send-keys", "y")
	term.shows("❯ okay")
	term.tmux("send-keys", "C-u")
	term.eventually("the question has the keyboard", func() bool { return !strings.Contains(term.shows("❯"), "still your message") })
	term.enter("no")

	term.shows("answer: no")
	r.awaitStatus(event.Succeeded)
	equal(t, "the command ran", r.exists("allowed"), false)
}

func TestARunCanBeSuspendedAndGoesOnInTheBackground(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	first, answerFirst := held(t, write("a.txt", "a"))
	last, _ := held(t, mt.Say("Done."))
	r.model(first, last)
	term := r.inShell(100)
	term.enter("tenon run Work.")
	term.shows(inputHint)

	term.tmux("send-keys", "C-z")
	lacks(t, term.shows("Stopped"), inputHint)
	term.isAsItWas()
	term.shell("bg")
	term.shell("touch ~/by-the-shell")
	answerFirst()
	lacks(t, term.shows("changed a.txt"), inputHint)
	term.enter("fg")
	term.shows(inputHint)
	term.enter("Go on.")
	term.shows("message: Go on.")
	term.tmux("send-keys", "C-c")

	term.awaitPrompt()
	term.isAsItWas()
	equal(t, "status", r.receipt().Status, event.Stopped)
	equal(t, "messages", len(bodies[*event.MessageReceived](r.events())), 1)
}

func TestASignalThatKillsARunLeavesTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	turn, _ := held(t, mt.Say("Done."))
	r.model(turn)
	term := r.inShell(100)
	term.enter(`sh -c 'echo $$ >~/pid; exec ` + binary + ` run Work.'; clear; echo "is"gone`)
	term.shows(inputHint)

	pid, err := strconv.Atoi(strings.TrimSpace(r.read(filepath.Join(r.home, "pid"))))
	r.must(err)
	r.must(syscall.Kill(pid, syscall.SIGQUIT))

	term.shows("isgone")
	term.isAsItWas()
}

func TestWithItsOutputPipedARunTakesWholeLines(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	turn, letGo := held(t, write("a.txt", "a"))
	r.model(turn, mt.Say("Done."))
	term := r.inShell(100)
	term.enter("tenon run Work. | cat")
	term.shows("stage work")

	term.enter("touch typed")
	term.shows("message: touch typed")
	term.tmux("send-keys", "-l", "touch unfinished")
	term.shows("touch unfinished")
	letGo()

	term.shows(" 'touch unfinished'")
	term.isAsItWas()
	equal(t, "files that the shell made", r.exists("typed") || r.exists("unfinished"), false)
}

func TestWhatIsTypedDuringALoopGoesToALane(t *testing.T) {
	c := hireForNotes(t)
	backlog := c.backlog(note(c, "north"), note(c, "south"), note(c, "a-lane-with-a-long-name", "needs: north, south"))
	var free atomic.Bool
	defer free.Store(true)
	c.cast(c.authors, "north", after(free.Load, does("echo lane > north.md")))
	c.cast(c.authors, "south", after(free.Load, does("echo lane > south.md")))
	term := c.inShell(80)
	term.enter("tenon loop --backlog " + backlog)
	term.eventually("both lanes are at work", func() bool { return strings.Count(term.shows("LANE  "), " work\n") == 2 })

	term.enter("touch typed")
	term.shows("Not sent: begin with the name of a lane")
	term.enter("south: Keep it short.")
	contains(t, term.shows("south: has your message"), "it needs north")
	term.tmux("send-keys", "-l", "north: touch late")
	term.shows("❯ north: touch late")
	term.tmux("send-keys", "C-c")

	report := term.shows("# and then type: north: touch late")
	equal(t, "tables left on the screen", strings.Count(report, "LANE  "), 1)
	term.isAsItWas()
	term.shell("tenon board; tenon inbox")
	term.brokeNoLine(80)
	contains(t, c.tenon(0, "logs", c.board().Lanes[1].Run).stdout.String(), "message: Keep it short.")
	equal(t, "files that the shell made", c.exists("typed") || c.exists("late"), false)
}

func TestABlockedLaneIsAnsweredByTyping(t *testing.T) {
	c := hireForNotes(t)
	backlog := c.backlog(note(c, "slow"), note(c, "stuck"))
	var free atomic.Bool
	defer free.Store(true)
	c.cast(c.authors, "slow", after(free.Load, does("echo lane > slow.md")))
	c.cast(c.authors, "stuck", func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "It is **unclear**.") })
	term := c.inShell(120)
	term.enter("tenon loop --backlog " + backlog)
	term.shows("gave up: It is unclear.")
	term.shows("1 at work, 1 needs you")

	term.enter("stuck: skip")
	term.shows("is answered: skip")
	term.tmux("send-keys", "-l", "slow: Add a title")
	term.shows("❯ slow: Add a title")
	free.Store(true)

	term.shows("/slow 'Add a title'")
	term.isAsItWas()
}
