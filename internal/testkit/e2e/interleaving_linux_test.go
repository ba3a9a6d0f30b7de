package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/run/undo"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestAUserAndARunInOneFolderLoseNothing(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		for n := range sized(4, 50) {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				w := newInterleaving(t, c)
				w.play()
				w.checkDiff()
				w.checkUndo()
			})
		}
	})
}

// An interleaving has the user and the run write tokens, "user-7" or "RUN-8", each over the line of its own number in
// one of these files. The last two are ignored.
var slotted = []string{"a.txt", "b.txt", "sub/c.txt", "d.local", "sub/e.local"}

const (
	commandsPerRun = 10
	slotsPerFile   = 100
)

var (
	userToken = regexp.MustCompile(`user-\d+`)
	runToken  = regexp.MustCompile(`RUN-\d+`)
)

// interleaving plays the user, and the model of a run in the user's folder, by chance.
type interleaving struct {
	*rig
	random  *rand.Rand
	slot    int
	written []writtenToken
	// runMayWrite is set while a process of the run lives, and after a kill at such a time.
	runMayWrite   bool
	commandsLeft  int
	hasRunCommand bool
	// pipe is read by the newest command before it ends, so the user can act while it runs. It is "" once it has been opened.
	pipe string
	// leavesProcess is set if that command does. It may start only after a resume.
	leavesProcess bool
}

// writtenToken is one of the user's. It is unsure if the run could have written it.
type writtenToken struct {
	text, file string
	unsure     bool
}

func newInterleaving(t *testing.T, c confinement) *interleaving {
	var slots strings.Builder
	for n := range slotsPerFile {
		fmt.Fprintf(&slots, "slot %d\nafter %d\n", n, n)
	}
	files := map[string]string{".gitignore": "*.local\n"}
	for _, name := range slotted {
		files[name] = slots.String()
	}
	var seed [32]byte
	copy(seed[:], strings.TrimPrefix(t.Name(), "TestAUserAndARunInOneFolderLoseNothing"))
	w := &interleaving{rig: c.newRepo(t, files), random: rand.New(rand.NewChaCha8(seed)), commandsLeft: commandsPerRun}
	w.git("branch", "side")
	// Landlock does not let commands read what appears later in the home folder itself.
	w.must(os.Mkdir(filepath.Join(w.home, "pipes"), 0o755))
	return w
}

func (w *interleaving) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *interleaving) anyFile() string { return slotted[w.random.IntN(len(slotted))] }

// play goes on until the run has ended, or has been cut off and is not resumed.
func (w *interleaving) play() {
	w.userActs()
	for args := w.shellRun(); ; args = []string{"resume", "last"} {
		succeeded := w.playProcess(args)
		w.userActs()
		if succeeded || w.oneIn(4) {
			return
		}
	}
}

// playProcess answers one tenon process until it ends.
func (w *interleaving) playProcess(args []string) (succeeded bool) {
	w.Log("tenon", args[0])
	asked := make(chan chan mt.Turn)
	ended := make(chan struct{})
	w.serve(mt.Anthropic, mt.Options{}, func(*mt.Request) mt.Turn {
		reply := make(chan mt.Turn)
		select {
		case asked <- reply:
			return <-reply
		case <-ended:
			return mt.Say("Too late.")
		}
	})
	p := w.command(args...).start()
	go func() {
		_ = p.Wait()
		close(ended)
	}()
	w.runMayWrite = false
	for {
		select {
		case reply := <-asked:
			w.userActs()
			w.mayKill(p, ended)
			reply <- w.nextTurn()
		case <-time.After(10 * time.Millisecond):
			w.actDuringCommand(p, ended)
		case <-ended:
			const killed, stopped = -1, 130
			if code := p.ProcessState.ExitCode(); !slices.Contains([]int{0, killed, stopped}, code) {
				w.Fatalf("exit code %d\n%s", code, tailOf(p.all()))
			}
			return p.ProcessState.Success()
		}
	}
}

func (w *interleaving) mayKill(p *process, ended chan struct{}) (killed bool) {
	if !w.oneIn(12) {
		return false
	}
	w.Log("kill")
	_ = p.Process.Kill()
	<-ended
	return true
}

// actDuringCommand does nothing unless a command is waiting at its pipe.
func (w *interleaving) actDuringCommand(p *process, ended chan struct{}) {
	pipe, err := os.OpenFile(w.pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer pipe.Close()
	w.pipe = ""
	w.Log("the command waits")
	w.hasRunCommand = true
	before := w.runMayWrite
	w.runMayWrite = true
	if w.oneIn(3) {
		w.userActs()
	}
	if !w.mayKill(p, ended) {
		w.runMayWrite = before || w.leavesProcess
	}
}

func (w *interleaving) nextTurn() mt.Turn {
	if w.commandsLeft == 0 {
		return mt.Say("Done.")
	}
	w.commandsLeft--
	w.slot++
	command := fmt.Sprintf("sed -i 's/^slot %[1]d$/RUN-%[1]d/' %s", w.slot, w.anyFile())
	switch w.random.IntN(16) {
	case 0:
		command = "rm " + w.anyFile()
	case 1:
		command = "git checkout -- ."
	case 2:
		command = "git clean -fdxq"
	case 3:
		command = fmt.Sprintf("echo RUN-%[1]d > new%[1]d.txt", w.slot)
	case 4:
		command = "chmod 600 " + w.anyFile()
	case 5:
		command = "sleep 600 > /dev/null 2>&1 & true"
	}
	w.leavesProcess = strings.Contains(command, "&")
	w.Log("run:", command)
	w.pipe = filepath.Join(w.home, "pipes", fmt.Sprint(w.slot))
	w.must(syscall.Mkfifo(w.pipe, 0o666))
	return bash(command + "; cat " + w.pipe)
}

func (w *interleaving) userActs() {
	switch w.random.IntN(14) {
	case 0:
		w.Log("user: commit")
		w.commit()
	case 1:
		branch := []string{"main", "side"}[w.random.IntN(2)]
		if !w.hasRunCommand {
			return // a switch before the first checkpoint is a part of the run's start
		}
		w.Log("user: commit, and switch to", branch)
		w.commit()
		w.git("checkout", "-q", branch)
	case 2:
		w.userWrites(fmt.Sprintf("mine%d.txt", w.slot))
	case 3:
		w.userWrites(fmt.Sprintf("mine%d.local", w.slot))
	case 4, 5:
	default:
		w.userWrites(w.anyFile())
	}
}

// userWrites puts a token into its slot, or into a new file.
func (w *interleaving) userWrites(file string) {
	w.slot++
	token := fmt.Sprint("user-", w.slot)
	content := token + "\n"
	if w.exists(file) {
		content = strings.Replace(w.read(file), fmt.Sprintf("slot %d\n", w.slot), content, 1)
	}
	if !strings.Contains(content, token) {
		content += token + "\n"
	}
	w.Log("user:", token, "in", file)
	w.write(file, content)
	w.written = append(w.written, writtenToken{token, file, w.runMayWrite})
}

// tokensIn returns the tokens of a kind that the files of a folder hold, each with its file.
func (w *interleaving) tokensIn(dir string, kind *regexp.Regexp) map[string]string {
	found := map[string]string{}
	if dir == "" {
		return found
	}
	for file, content := range w.everyByte(dir) {
		for _, token := range kind.FindAllString(content, -1) {
			found[token] = file
		}
	}
	return found
}

// checkDiff allows the user's edits of lines that the run has added, if the receipt names the file.
func (w *interleaving) checkDiff() {
	mixed := w.receipt().Mixed
	diff := w.tenon(0, "diff", "last").stdout.String()
	for _, token := range w.written {
		if !token.unsure && !slices.Contains(mixed, token.file) && strings.Contains(diff, "\n+"+token.text+"\n") {
			w.Errorf("the run's diff has %s, which the user wrote between its commands", token.text)
		}
	}
}

// undoAll returns the report of an undo that leaves the files which clash.
func (w *interleaving) undoAll() (report undo.Report) {
	p := w.tenon(0, "undo", "last", "--keep-mine", "--json")
	w.Log(p.stdout.String())
	w.must(json.Unmarshal([]byte(p.stdout.String()), &report))
	return report
}

func (w *interleaving) checkUndo() {
	before := w.tokensIn(".", userToken)
	report := w.undoAll()
	after := w.tokensIn(".", userToken)
	kept := w.tokensIn(report.Kept, userToken)
	history := w.git("log", "--all", "--patch")
	isCommitted := func(token string) bool { return strings.Contains(history, "\n+"+token+"\n") }
	isNamed := map[string]bool{}
	for _, remark := range report.NotRestored {
		isNamed[remark.Path] = true
	}
	for token, file := range w.tokensIn(".", runToken) {
		if !isNamed[file] && !isCommitted(token) {
			w.Errorf("the undo left %s in %s", token, file)
		}
	}
	var clashing []writtenToken
	for _, token := range w.written {
		switch {
		case after[token.text] != "", token.unsure && kept[token.text] != "":
		case before[token.text] != "":
			w.Errorf("the undo removed %s from %s", token.text, token.file)
		case isCommitted(token.text), kept[token.text] != "":
		case isNamed[token.file]:
			clashing = append(clashing, token)
		default:
			w.Errorf("the undo did not bring %s back to %s", token.text, token.file)
		}
	}
	if len(clashing) == 0 {
		return
	}
	w.tenon(0, "undo", "last", "--overwrite", "--to", "0")
	after = w.tokensIn(".", userToken)
	for _, token := range clashing {
		if after[token.text] == "" {
			w.Errorf("an undo with --overwrite did not bring %s back to %s", token.text, token.file)
		}
	}
}
