package site

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// Workplace is a folder for one model to work in, with a sandbox and the tools.
// An author's is the site's own files, and a reviewer's is a copy of a tree.
type Workplace struct {
	Dir     string
	Sandbox *sandbox.Box
	Tools   *toolbox.Box
	// Copy is nil for an author's.
	Copy *scratch.Copy

	site  *Site
	loans *loans
	late  *lateSecrets
	area  sandbox.Area
	// protection is nil unless the workplace is that of a run's author.
	protection *protection
	// agentHome is that of a coding CLI that reviews here, or nil.
	agentHome *agentcli.Home
}

// OpenAuthor opens a workplace in the site's own files. Output that is too long for a model is kept in outputDir,
// which may be empty where no model works.
func (s *Site) OpenAuthor(outputDir string) (_ *Workplace, err error) {
	if err := s.checkHiding(); err != nil {
		return nil, err
	}
	area := sandbox.Area{Root: s.Files.Root, Secret: s.SecretFiles, History: s.history}
	if outputDir != "" {
		area.Readable = []string{outputDir}
	}
	if tree := s.Worktree; tree != nil {
		if area.Env, err = worktree.Env(*tree, path.Clean(s.Files.Prefix())); err != nil {
			return nil, err
		}
		area.Origin = worktree.OriginOf(tree.Path)
		area.Readable = append(area.Readable, worktree.Readable(*tree)...)
	} else {
		area.Env = s.checkoutEnv()
	}
	if p := s.protection; p != nil {
		area.Protected = p.layOut
		area.Added = p.completeMove
		area.Dropped = p.dropped
	}
	return s.openWorkplace(area, s.Files.Dir, outputDir, s.Files.Files)
}

// OpenCopy opens a workplace in a copy of a tree, which is compared with base. Nothing that is done there reaches the site.
func (s *Site) OpenCopy(ctx context.Context, base, tree, outputDir string) (*Workplace, error) {
	lease, area, err := s.Prover.Review(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	area.Readable = append([]string{outputDir}, area.Readable...)
	dir := filepath.Join(area.Root, s.Files.Prefix())
	w, err := s.openWorkplace(area, dir, outputDir, func(ctx context.Context) ([]string, error) { return s.listTree(ctx, tree) })
	if err != nil {
		lease.Release()
		return nil, err
	}
	w.Copy = lease
	return w, nil
}

// listTree names the files of a tree that lie in the site's folder, from that folder.
func (s *Site) listTree(ctx context.Context, tree string) (names []string, err error) {
	files, err := s.Files.TreeFiles(ctx, tree)
	for _, f := range files {
		if name, below := strings.CutPrefix(f.Path, s.Files.Prefix()); below {
			names = append(names, name)
		}
	}
	return names, err
}

func (s *Site) openWorkplace(area sandbox.Area, dir, outputDir string, list func(context.Context) ([]string, error)) (*Workplace, error) {
	lent, err := s.openBox(area)
	if err != nil {
		return nil, err
	}
	box := lent.box
	w := &Workplace{Dir: dir, Sandbox: box, site: s, loans: lent, late: s.watchSecrets(box, area), area: area}
	if area.Protected != nil {
		w.protection = s.protection
	}
	w.Tools = toolbox.New(toolbox.Options{
		Dir:            dir,
		Shell:          box.Shell,
		CommandTimeout: s.settings.CommandTimeout,
		Files:          list,
		Mask:           w.Mask,
		Hides:          w.hides,
		Explain:        w.explain,
		Refuses:        w.refuses,
		BeginCommand:   w.beginCommand,
		Lent:           lent.locate,
		BeforeCall:     w.beforeCall,
		Web:            s.Guard.Confiner.Web,
		SpillDir:       outputDir,
	})
	return w, nil
}

// Mask hides the guard's secrets, those of the files that this sandbox cannot keep from being read, and any token.
func (w *Workplace) Mask(text string) string {
	return w.site.maskTokens(w.Sandbox.Mask(w.site.Guard.Masker.Mask(text)))
}

func (w *Workplace) beforeCall() {
	w.Sandbox.CoverReplaced()
	w.late.beginCall()
}

func (w *Workplace) hides(path string) (why string, hidden bool) {
	w.late.beforeOpening(path)
	return w.Sandbox.Hides(path)
}

// beginCommand is beginWork for a command in the workplace's own sandbox. script is empty for a command of tenon's own.
func (w *Workplace) beginCommand(script string) (end func(), err error) {
	if err := w.loans.beginCommand(script); err != nil {
		return nil, err
	}
	endWork, err := w.beginWork()
	if err != nil {
		w.loans.endCommand()
		return nil, err
	}
	return func() {
		w.loans.endCommand()
		endWork()
	}, nil
}

// beginWork must come before anything is started in the workplace. Without a call of end, changes to protected files
// count as the run's until Close.
func (w *Workplace) beginWork() (end func(), err error) {
	if w.protection != nil {
		err = w.protection.beginCommand()
	}
	if err == nil {
		w.late.beginCommand()
	}
	return func() {
		if w.protection != nil {
			w.protection.endCommand(w.Sandbox)
		}
		if err == nil {
			w.late.endCommand()
		}
	}, err
}

func (w *Workplace) refuses(path string, forWriting bool) string {
	if forWriting {
		w.late.beforeWriting(path)
	}
	if w.protection == nil {
		return ""
	}
	return w.protection.refuses(w.Sandbox, path, forWriting)
}

func (w *Workplace) explain(output string, exitCode int) string {
	denial := cmp.Or(w.loans.explain(output), w.Sandbox.Explain(output, exitCode))
	if w.protection == nil {
		return denial
	}
	return strings.TrimSpace(w.protection.explain(output) + "\n" + denial)
}

// Close ends whatever its commands left running. It does nothing on a nil Workplace.
func (w *Workplace) Close() {
	if w == nil {
		return
	}
	_ = w.loans.close() // a later sweep removes what is left
	if w.protection != nil {
		w.protection.settle()
	}
	if w.Copy != nil {
		w.Copy.Release()
	}
	if w.agentHome != nil {
		_ = w.agentHome.Dispose() // a later sweep removes what is left
	}
}

// maxScriptOutput bounds the memory that the output of a script can take.
const maxScriptOutput = 8 << 20

// Script is a command of tenon's own, such as a seed or a setup command. It is no tool call, and no event records it.
type Script struct {
	Text string
	// Dir may be empty, for the workplace's.
	Dir     string
	Timeout time.Duration
	// SplitOutput keeps standard error apart.
	SplitOutput bool
}

// ScriptResult is how a script ended, with the start of its output. That is masked.
type ScriptResult struct {
	proc.Exit
	Output, Errors string
}

// RunScript runs a script in the sandbox.
func (w *Workplace) RunScript(ctx context.Context, s Script) (ScriptResult, error) {
	var output, errs cappedBuffer
	command := proc.Command{Script: s.Text, Dir: s.Dir, Timeout: s.Timeout, Stdout: &output, Stderr: &output}
	if s.Dir == "" {
		command.Dir = w.Dir
	}
	if s.SplitOutput {
		command.Stderr = &errs
	}
	end, err := w.beginCommand(s.Text)
	if err != nil {
		return ScriptResult{}, err
	}
	defer end()
	exit, err := w.Sandbox.Shell.Run(ctx, command)
	return ScriptResult{exit, w.Mask(output.kept.String()), w.Mask(errs.kept.String())}, err
}

// cappedBuffer keeps the first maxScriptOutput bytes that it is given.
type cappedBuffer struct{ kept strings.Builder }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), maxScriptOutput-b.kept.Len())])
	return len(p), nil
}
