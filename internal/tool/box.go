package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// DefaultCommandTimeout applies when Options.CommandTimeout is zero.
const DefaultCommandTimeout = 10 * time.Minute

// The bounds of a result's size, in bytes.
const (
	minLimit = 1_000
	maxLimit = 50_000
)

// Options configures a Box.
type Options struct {
	// Dir is the workspace. The file tools reach nothing outside it.
	Dir   string
	Shell *proc.Shell
	// CommandTimeout is the default and the longest time for one command.
	CommandTimeout time.Duration
	// Files lists the files under Dir that git does not ignore, as slash paths
	// relative to Dir. Without it, search walks the folder and ignores only .git.
	Files func(context.Context) ([]string, error)
	// Mask hides secrets. It is applied before any cut, so half a secret never
	// shows. It may be called concurrently, and again on its own output.
	Mask func(string) string
	// SpillDir, if set, keeps the fuller output of commands whose result was cut.
	SpillDir string
	// Hides, if set, says why the file at an absolute path, with its links resolved, is kept from the model.
	Hides func(absolutePath string) (why string, hidden bool)
	// Explain, if set, turns the output of a command that the sandbox probably denied into a sentence.
	Explain func(output string, exitCode int) string
	// Web returns the way out for web_fetch, which has none without it.
	Web func() http.RoundTripper
}

// Outcome is the result of one call. A model's mistake is an Outcome that says how to do better.
type Outcome struct {
	// Text is valid UTF-8, masked, and within the limit given to Run.
	Text string
	// Failed is also set for a command that exits with a code other than 0.
	Failed bool
	// Path is the cleaned, workspace-relative path that a file tool was given, when it lies inside.
	Path string
	// Digest identifies the content that the model now knows Path to have; see
	// Remember. It is empty after an edit of a file that the model has not read.
	Digest string
	// Digests stands in for Path and Digest when several files were read.
	Digests map[string]string
	// Output is the answer that the call submitted.
	Output *event.Output
	// Images are the pictures in the result that a model could be shown.
	Images []event.Image
	// Missing is set when the call failed because Path does not exist.
	Missing bool
	// ExitCode is set when a command ran to its end or timed out.
	ExitCode *int
	// Denial is set when the sandbox refused something, and names the setting that allows it. Text holds it too.
	Denial string
}

// Box runs the tools that touch the workspace. It is safe for concurrent use.
type Box struct {
	opts Options
	// realDir is opts.Dir with its symbolic links resolved.
	realDir string
	spills  *spillStore

	// writing makes each write's read, check and replace one step.
	writing *sync.Mutex
	// known maps a file's real path to the digest of the content that the model last saw.
	known sync.Map
}

// NewBox returns a Box for the workspace o.Dir.
func NewBox(o Options) *Box {
	if o.CommandTimeout <= 0 {
		o.CommandTimeout = DefaultCommandTimeout
	}
	if o.Mask == nil {
		o.Mask = func(s string) string { return s }
	}
	if o.Hides == nil {
		o.Hides = func(string) (string, bool) { return "", false }
	}
	if abs, err := filepath.Abs(o.Dir); err == nil {
		o.Dir = abs
	}
	realDir, err := followLinks(o.Dir)
	if err != nil {
		realDir = o.Dir
	}
	return &Box{opts: o, realDir: realDir, spills: &spillStore{dir: o.SpillDir}, writing: new(sync.Mutex)}
}

// Sibling returns a Box for another model in the same workspace. It has read no file yet, and its writes take turns with this one's.
func (b *Box) Sibling() *Box {
	return &Box{opts: b.opts, realDir: b.realDir, spills: b.spills, writing: b.writing}
}

// Run performs a call. limit is the most bytes of Text, and is kept between 1,000 and 50,000.
func (b *Box) Run(ctx context.Context, call event.Call, limit int) Outcome {
	limit = min(max(limit, minLimit), maxLimit)
	a, err := parseArgs(call)
	note := a.ignoredNote()
	var out Outcome
	if err == nil {
		out, err = b.dispatch(ctx, a, limit-len(note))
	}
	if err != nil {
		out.Text = a.tool + ": " + err.Error()
		out.Failed = true
		if hidden, ok := errors.AsType[hiddenError](err); ok {
			out.Denial = string(hidden)
		}
		out.Missing = out.Path != "" && errors.Is(err, fs.ErrNotExist)
	}
	out.Text = clip(validUTF8(b.opts.Mask(out.Text+note)), limit)
	return out
}

func (b *Box) dispatch(ctx context.Context, a args, limit int) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, fmt.Errorf("not run: %w", err)
	}
	switch a.tool {
	case Bash:
		return b.bash(ctx, a, limit)
	case ReadFiles:
		return b.readFiles(ctx, a.paths, limit), nil
	case SubmitOutput:
		return b.submit(a)
	case WebFetch:
		return b.fetch(ctx, a, limit)
	case CurrentTime:
		return Outcome{Text: describeTime(time.Now())}, nil
	case LocaleInfo:
		return Outcome{Text: describeLocale(os.Getenv, time.Now())}, nil
	}
	at, err := b.locate(a.path, Writes(a.tool))
	if err != nil {
		return Outcome{Path: at.name}, err
	}
	defer at.close()
	var out Outcome
	switch a.tool {
	case ReadFile:
		out, err = b.readFile(ctx, at, a, limit)
	case ListDir:
		out, err = b.listDir(at, limit)
	case Search:
		out, err = b.search(ctx, at, a, limit)
	case WriteFile:
		out, err = b.writeFile(at, a.content)
	case EditFile:
		out, err = b.editFile(at, a)
	}
	out.Path = at.name
	return out, at.explain(err)
}

// Remember restores what an earlier Outcome's Path and Digest said, so that a
// resumed run may replace the files it had read.
func (b *Box) Remember(path, digest string) {
	if at, err := b.resolve(path); err == nil && digest != "" {
		b.known.Store(at.real, digest)
	}
}

func (b *Box) knows(at place, digest string) bool {
	known, _ := b.known.Load(at.real)
	return known == digest
}

// ReadText returns a whole text file of at most MaxFileSize bytes, decoded and
// masked. It does not count as the model having read the file.
// The error matches fs.ErrNotExist when there is no such file.
func (b *Box) ReadText(path string) (string, error) {
	at, err := b.locate(path, false)
	if err != nil {
		return "", err
	}
	defer at.close()
	doc, err := loadDocument(at)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", at.name, err)
	}
	return b.opts.Mask(validUTF8(doc.text)), nil
}
