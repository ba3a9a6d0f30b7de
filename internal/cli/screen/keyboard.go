package screen

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	markPastesOn, markPastesOff = "\x1b[?2004h", "\x1b[?2004l"
	// keyWait is the longest wait for a key, after which the keyboard looks whether it is still wanted and still the process's own.
	keyWait = 50 * time.Millisecond
	// pasteGap is the longest time between two pieces of one paste. No person types so fast.
	pasteGap = 2 * time.Millisecond
	// typingPause is the time without a key after which a person has stopped typing.
	typingPause = 2 * time.Second
	inputMark   = "❯ "
)

// Listener takes the lines that are typed while no question is open.
type Listener struct {
	// Hint is shown on the empty input line.
	Hint string
	// Line must return at once, and must not write to the terminal.
	Line func(text string)
}

// keyboard reads what is typed. The terminal's mutex guards it.
type keyboard struct {
	device *device
	// edits is set if tenon shows and edits the input line. Otherwise the terminal does, and gives whole lines.
	edits bool
	// isTaken is set while keys are read. That is so unless the process is in the background, or isLent is set.
	isTaken, isLent bool
	// hasEnded is set once the terminal has hung up, and isClosed by StopListening.
	hasEnded, isClosed bool

	listener Listener
	draft    draft
	// aside is what setAside could not put on an input line.
	aside    string
	lastKey  time.Time
	question *question
}

// question waits for one line.
type question struct {
	// answer is closed at the end of the input.
	answer chan string
	// isQueued is set while a message is being finished that was begun before the question. Its last keys must not answer that.
	isQueued bool
}

// CanListen reports whether a person can type to the process and see it.
func (t *Terminal) CanListen() bool { return IsTerminal(t.in) && t.Err.isTerminal }

// Listen reads the keyboard until StopListening is called. A second call changes the listener. It does nothing unless CanListen.
func (t *Terminal) Listen(listener Listener) {
	if !t.CanListen() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keyboard == nil {
		k := &keyboard{device: &device{file: t.in}, edits: t.canRedraw && !mayFeedPager(t.Out.to)}
		t.keyboard = k
		t.watchSignals()
		go t.readKeys(k)
	}
	t.keyboard.listener = listener
	t.takeKeyboard()
	t.drawFooter()
}

// readKeys deals with keys as they come, until the keyboard is closed or has ended.
func (t *Terminal) readKeys(k *keyboard) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for !k.isClosed && !k.hasEnded {
		t.takeKeyboard()
		k.read()
		t.drawFooter()
		wait := time.Sleep // keys that are another program's would end each wait at once
		if k.isTaken && k.device.isOurs() {
			wait = k.device.awaitKey
		}
		t.mu.Unlock()
		wait(keyWait)
		t.mu.Lock()
	}
}

// takeKeyboard begins to read keys if the process may, and stops if it no longer may. What was typed
// before may have been meant for the shell, so it is set aside.
func (t *Terminal) takeKeyboard() {
	k := t.keyboard
	if !isForeground(t.in) {
		k.isTaken = false
		return
	}
	if k.isTaken || k.isLent {
		return
	}
	k.isTaken = true
	if k.edits {
		k.device.readKeyByKey()
		_, _ = io.WriteString(t.Err.to, markPastesOn) // without the marks, a paste is told by its speed
	}
	early, _ := k.device.read() // the next read meets the same end
	k.setAside(early)
}

// setAside keeps keys from being sent or taken for an answer. Where there is an input line they go on that.
func (k *keyboard) setAside(keys string) {
	if k.draft.press(keys) {
		k.draft.insert('\n')
	}
	if !k.edits {
		k.aside += k.draft.take() + "\n"
	}
	if k.question != nil {
		k.question.isQueued = k.question.isQueued || len(k.draft.text) > 0 && keys != ""
	}
}

// releaseKeyboard erases the footer, and puts the terminal back as it was.
func (t *Terminal) releaseKeyboard() {
	k := t.keyboard
	if k == nil {
		return
	}
	if k.isTaken && isForeground(t.in) {
		t.eraseFooter()
		if k.edits {
			_, _ = io.WriteString(t.Err.to, markPastesOff) // a terminal that is gone needs no restoring
		}
		k.device.restore()
	}
	k.isTaken = false
}

func (k *keyboard) read() {
	if !k.isTaken {
		return
	}
	keys, err := k.device.read()
	if keys != "" {
		k.lastKey = time.Now()
	}
	k.hasEnded = err != nil
	if q := k.question; q != nil && (k.hasEnded || keys == ctrlD && len(k.draft.text) == 0) {
		close(q.answer)
		k.question = nil
	}
	if k.draft.press(keys) {
		k.enter(k.draft.take())
	}
	if k.question != nil && len(k.draft.text) == 0 {
		k.question.isQueued = false
	}
}

func (k *keyboard) enter(text string) {
	switch q := k.question; {
	case q != nil && !q.isQueued:
		q.answer <- text
		k.question = nil
	case text != "":
		k.listener.Line(text)
	}
}

// Ask shows a question by calling show, and returns the line that is typed next. The caller must have called Listen.
func (t *Terminal) Ask(ctx context.Context, show func()) (string, error) {
	q := &question{answer: make(chan string, 1)}
	t.mu.Lock()
	k := t.keyboard
	k.read()
	if k.isTaken && !k.edits {
		k.setAside(k.device.unfinishedLine())
	}
	if k.hasEnded {
		t.mu.Unlock()
		return "", io.EOF
	}
	q.isQueued = len(k.draft.text) > 0
	k.question = q
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		k.question = nil
	}()
	show()
	select {
	case text, isAnswered := <-q.answer:
		if !isAnswered {
			return "", io.EOF
		}
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Lend gives the terminal to another program, such as an editor, while use runs. The caller must have called Listen.
func (t *Terminal) Lend(use func() error) error {
	setLent := func(isLent bool) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.releaseKeyboard()
		t.keyboard.isLent = isLent
		t.takeKeyboard()
	}
	setLent(true)
	defer setLent(false)
	return use()
}

// StopListening puts the terminal back as it was, and returns what was typed and not entered. It first lets a person
// who is typing finish the line, since the shell would run the rest of it. It does not wait once ctx has ended.
func (t *Terminal) StopListening(ctx context.Context) (unsent string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	k := t.keyboard
	if k == nil {
		return ""
	}
	k.read()
	for k.isTaken && len(k.draft.text) > 0 && time.Since(k.lastKey) < typingPause && ctx.Err() == nil {
		t.mu.Unlock()
		time.Sleep(keyWait)
		t.mu.Lock()
	}
	if k.isTaken && isForeground(t.in) {
		k.setAside(k.device.unfinishedLine())
	}
	t.releaseKeyboard()
	k.isClosed = true
	t.keyboard = nil
	return strings.TrimSpace(k.aside + k.draft.take())
}

// hidesFooter reports whether drawing would overwrite what the terminal or another program has put on the screen.
func (k *keyboard) hidesFooter() bool { return !k.edits || !k.isTaken }

// rows returns the input line, and the cursor's column on it.
func (k *keyboard) rows(style prose.Style, width int) (rows []string, column int) {
	line, column := k.draft.view(width - fit.Width(inputMark))
	if line == "" && k.question == nil {
		line = style.Dim(k.listener.Hint)
	}
	rows = []string{style.Bold(inputMark) + line}
	if k.question != nil && k.question.isQueued {
		rows = append(rows, style.Warn("This is still your message. Send it with Enter or clear it with Ctrl-U, and then answer."))
	}
	return rows, fit.Width(inputMark) + column
}
