package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lazy"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/patch"
)

// ApplyPatch names the tool that changes several files by a patch in OpenAI's format.
const ApplyPatch = "apply_patch"

var applyPatchTool = Definition{
	Name:        ApplyPatch,
	Description: "Add, update, move or delete files, all or none, with a patch from *** Begin Patch to *** End Patch.",
	Params:      []Param{{Name: "input", Need: NonEmpty}},
	Traits:      WritesFiles,
	Kind:        KindEdit,
	Verb:        "Patch",
	Subject:     func(a Args) string { return strings.Join(patchedFiles(a), " ") },
	Files:       patchedFiles,
	Run:         applyPatch,
}

// patchModels matches GPT-4.1, GPT-5 and later, gpt-oss, o3, o4 and the Codex models, at any provider.
var patchModels = lazy.Regexp(`(?i)[/.](gpt-?(4\.1|[5-9]|[12]\d|oss)|o[34]\b|codex)`)

// KnowsPatches reports whether a model, named as PROVIDER/MODEL, was trained on apply_patch.
func KnowsPatches(model string) bool { return patchModels().MatchString(model) }

// AsPatchCall returns the call of apply_patch that a call stands for, or else the call itself.
// The models also send a patch to the shell, and in place of the tool's arguments.
func AsPatchCall(call event.Call) event.Call {
	text, found := call.Malformed, call.Name == ApplyPatch && strings.HasPrefix(strings.TrimSpace(call.Malformed), patch.Begin)
	if Canonical(call.Name) == Bash {
		args, _ := parseArgs(bashTool.Params, call) // with no command there is no patch
		text, found = patch.FromCommand(args.String("command"))
		found = found && workingFolderArgument(args) == ""
	}
	if !found {
		return call
	}
	return event.Call{ID: call.ID, Name: ApplyPatch, Args: json.RawMessage(`{"input":` + quote(text) + `}`)}
}

// RunsPatchProgram reports whether a call of bash would run apply_patch as a program, of which there is none.
func RunsPatchProgram(call event.Call) bool {
	return Canonical(call.Name) == Bash && patch.IsRunBy(Subject(call))
}

// PatchText returns the patch of a call of apply_patch.
func PatchText(call event.Call) string {
	args, _ := parseArgs(applyPatchTool.Params, call) // a bad argument reads as empty
	return args.String("input")
}

// PatchExceedsEdits reports whether a call of apply_patch does what edit_file cannot: add, move or delete a file.
func PatchExceedsEdits(call event.Call) bool {
	sections, _ := patch.Parse(PatchText(call)) // a bad patch does nothing
	return slices.ContainsFunc(sections, func(s patch.Section) bool { return s.Action != patch.Update || s.MoveTo != "" })
}

func patchedFiles(a Args) []string {
	sections, _ := patch.Parse(a.String("input")) // a bad patch names none
	return patch.Paths(sections)
}

func applyPatch(ctx context.Context, c Call) (Outcome, error) {
	plan := &patchPlan{mask: c.Mask, drafts: map[Path]*draft{}}
	sections, err := patch.Parse(c.Args.String("input"))
	if err == nil {
		err = c.Changing(patch.Paths(sections), func(files map[string]Path) ([]Change, error) { return plan.changesFor(sections, files) })
	}
	if errors.Is(err, ErrPartlyChanged) {
		return Outcome{}, err
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("no file was changed. %w", err)
	}
	out := Outcome{Text: strings.Join(plan.report, "\n"), Digests: map[string]string{}}
	for _, d := range plan.order {
		var digest string
		if d.known && d.doc != nil {
			digest = document.Digest(d.doc.Data)
			d.file.SetSeen(digest)
		}
		out.Digests[d.file.Name()] = digest
		if d.first != nil && d.doc != nil {
			out.Text += syntaxNote(ctx, c, d.file.Name(), d.first.Text, d.doc.Text)
		}
	}
	return out, nil
}

// patchPlan works a patch out in memory, section by section, before any file is touched.
type patchPlan struct {
	mask    func(string) string
	drafts  map[Path]*draft
	order   []*draft
	changes []Change
	report  []string
}

// draft is a file as the sections so far leave it.
type draft struct {
	file   Path
	exists bool
	// doc is its text, and first what that was before the patch. Each is nil if there is none, and unreadable then says why.
	doc, first *document.Document
	unreadable error
	// known is set if the model knows all of doc.
	known bool
	// deleted is the file as it was when a section deleted it, or nil.
	deleted *draft
}

func (p *patchPlan) draftOf(file Path) *draft {
	if p.drafts[file] == nil {
		doc, err := file.Load()
		d := &draft{file: file, exists: !errors.Is(err, fs.ErrNotExist), doc: doc, first: doc, unreadable: err}
		d.known = doc != nil && file.Seen() == document.Digest(doc.Data)
		p.drafts[file] = d
		p.order = append(p.order, d)
	}
	return p.drafts[file]
}

func (p *patchPlan) changesFor(sections []patch.Section, files map[string]Path) ([]Change, error) {
	for _, s := range sections {
		d := p.draftOf(files[s.Path])
		var err error
		switch s.Action {
		case patch.Add:
			err = p.add(d, s.Content)
		case patch.Delete:
			err = p.remove(d)
		case patch.Update:
			err = p.update(d, s.Hunks)
		}
		if err == nil && s.MoveTo != "" {
			err = p.move(d, p.draftOf(files[s.MoveTo]))
		}
		if err != nil {
			return nil, d.file.Explain(err)
		}
	}
	return p.changes, nil
}

// add creates a file, or replaces one as write_file does. So does a section that deletes a file and one that adds it again.
func (p *patchPlan) add(d *draft, content string) error {
	if last := len(p.changes) - 1; d.deleted != nil && d.deleted.doc != nil && p.changes[last].File == d.file {
		*d = *d.deleted
		p.changes = p.changes[:last]
		p.report = p.report[:len(p.report)-1]
	}
	data := []byte(content)
	verb := "Created"
	if d.exists {
		if d.doc == nil {
			return d.unreadable
		}
		var err error
		if data, err = replacement(d.doc, d.known, d.file, content, p.mask); err != nil {
			return err
		}
		verb = "Replaced"
	}
	p.save(d, data)
	d.known = true
	p.report = append(p.report, describeWhole(verb, d.file, content))
	return nil
}

func (p *patchPlan) update(d *draft, hunks []patch.Hunk) error {
	switch {
	case len(hunks) == 0:
		return nil
	case d.doc == nil:
		return d.unreadable
	}
	text, notes, err := patch.Apply(d.doc.Text, hunks, p.mask)
	if err != nil {
		return err
	}
	data, err := encodeChange(d.file, d.doc, text, p.mask)
	if err != nil {
		return err
	}
	p.save(d, data)
	p.report = append(p.report, strings.Join(append([]string{"Edited " + d.file.Name() + "."}, notes...), " "))
	return nil
}

func (p *patchPlan) save(d *draft, data []byte) {
	p.changes = append(p.changes, Change{File: d.file, Data: data})
	d.exists = true
	d.doc = document.New(data)
	d.deleted = nil
}

func (p *patchPlan) remove(d *draft) error {
	if !d.exists {
		return fs.ErrNotExist
	}
	p.changes = append(p.changes, Change{File: d.file, Remove: true})
	p.report = append(p.report, "Deleted "+d.file.Name()+".")
	was := *d
	*d = draft{file: d.file, unreadable: fs.ErrNotExist, deleted: &was}
	return nil
}

func (p *patchPlan) move(from, to *draft) error {
	switch {
	case !from.exists:
		return fs.ErrNotExist
	case from == to:
		return nil
	case to.exists:
		return fmt.Errorf("it cannot be moved to %s, which exists. Delete that first", to.file.Name())
	}
	p.changes = append(p.changes, Change{File: from.file, MoveTo: to.file})
	p.report = append(p.report, "Moved "+from.file.Name()+" to "+to.file.Name()+".")
	target := to.file
	*to = *from
	to.file = target
	*from = draft{file: from.file, unreadable: fs.ErrNotExist}
	return nil
}
