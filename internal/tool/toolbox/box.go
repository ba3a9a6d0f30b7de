// Package toolbox runs the tools of package tool on real files, processes and connections.
//
//	box := toolbox.New(toolbox.Options{Dir: dir, Shell: shell, Mask: mask})
//	outcome := box.Run(ctx, call, limit)
//
// A Box keeps every write inside its folder, saves files so that a crash tears none, and
// remembers which content its model has seen. What a tool does with all that stands in the tool's own file.
package toolbox

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/show"
)

// DefaultCommandTimeout applies when Options.CommandTimeout is zero.
const DefaultCommandTimeout = 10 * time.Minute

// Options configures a Box.
type Options struct {
	// Dir is the workspace. The file tools write nothing outside it, and library.go says what they read there.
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
	// BeforeCall, if set, is called before each tool call.
	BeforeCall func()
	// Explain, if set, turns the output of a command that the sandbox probably denied into a sentence.
	Explain func(output string, exitCode int) string
	// Refuses, if set, says why a file tool may not use such a path although it is not hidden, or returns "".
	Refuses func(absolutePath string, forWriting bool) string
	// BeginCommand, if set, is called before each command, and end after it. An error keeps the command from running.
	// The script is empty unless the model wrote it.
	BeginCommand func(script string) (end func(), err error)
	// Lent, if set, returns the lent folder that such a path lies in. For writing, it makes that an ordinary folder instead.
	Lent func(absolutePath string, forWriting bool) (Lent, error)
	// Web returns the way out for web_fetch, which has none without it.
	Web func() http.RoundTripper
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

// New returns a Box for the workspace o.Dir.
func New(o Options) *Box {
	if o.CommandTimeout <= 0 {
		o.CommandTimeout = DefaultCommandTimeout
	}
	if o.Mask == nil {
		o.Mask = func(s string) string { return s }
	}
	if o.Hides == nil {
		o.Hides = func(string) (string, bool) { return "", false }
	}
	if o.Refuses == nil {
		o.Refuses = func(string, bool) string { return "" }
	}
	if o.BeginCommand == nil {
		o.BeginCommand = func(string) (func(), error) { return func() {}, nil }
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

// Run performs a call, as tool.Run describes.
func (b *Box) Run(ctx context.Context, call event.Call, limit int) tool.Outcome {
	if b.opts.BeforeCall != nil {
		b.opts.BeforeCall()
	}
	return tool.Run(ctx, workspace{b}, call, limit)
}

// Remember restores what an earlier Outcome's Path and Digest said, so that a
// resumed run may replace the files it had read.
func (b *Box) Remember(path, digest string) {
	if at, err := b.resolve(path); err == nil && digest != "" {
		at.SetSeen(digest)
	}
}

// ReadText returns a whole text file of at most document.MaxSize bytes, decoded and
// masked. It does not count as the model having read the file.
// The error matches fs.ErrNotExist when there is no such file.
func (b *Box) ReadText(path string) (string, error) {
	at, err := b.locate(path, false)
	if err != nil {
		return "", err
	}
	defer at.close()
	doc, err := at.Load()
	if err != nil {
		return "", fmt.Errorf("read %s: %w", at.name, err)
	}
	return b.opts.Mask(show.ValidUTF8(doc.Text)), nil
}
