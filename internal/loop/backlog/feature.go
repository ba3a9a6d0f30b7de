package backlog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/textfile"
)

const (
	checklistFile = "tasks.md"
	// A task is given maxBackgroundBytes of the documents beside its file, or its share of maxBackgroundsBytes if that is less.
	maxBackgroundBytes  = 64 << 10
	maxBackgroundsBytes = 2 << 20
)

// checklistFormat is a tool that keeps a feature's steps in a tasks.md, in a folder with the feature's other documents.
type checklistFormat struct {
	name string
	// home matches the folder of a feature, with forward slashes.
	home func(folder string) bool
	fits func(*document) bool
	read func(*document) checklist
	// documents are patterns for those that an author is given, the most needed first.
	documents string
}

var (
	kiroHome     = pattern(`/\.kiro/specs/`)
	openSpecHome = pattern(`/openspec/changes/`)
	specKitHome  = pattern(`/specs/\d{3,}-[^/]*$`)
)

func checklistFormats() []checklistFormat {
	return []checklistFormat{
		{"Kiro", kiroHome().MatchString, looksLikeKiro, readKiro, "requirements.md bugfix.md design.md"},
		{"OpenSpec", openSpecHome().MatchString, looksLikeOpenSpec, readOpenSpec, "proposal.md specs/*/spec.md specs/*/*/spec.md design.md"},
		{"spec-kit", specKitHome().MatchString, looksLikeSpecKit, readSpecKit, "spec.md plan.md data-model.md contracts/*.md research.md quickstart.md"},
	}
}

// checklistFormatOf tells a file's format by where it is, or else by its steps. The path is empty for a text that is in no file.
func checklistFormatOf(path string, d *document) (checklistFormat, bool) {
	formats := checklistFormats()
	at := slices.IndexFunc(formats, func(f checklistFormat) bool {
		return filepath.Base(path) == checklistFile && f.home(filepath.ToSlash(filepath.Dir(path)))
	})
	if at < 0 {
		at = slices.IndexFunc(formats, func(f checklistFormat) bool { return f.fits(d) })
	}
	return formats[max(at, 0)], at >= 0
}

// readFeature reads one tasks.md. Its path is absolute, or empty for a text that is in no file.
func (r Reader) readFeature(src source, path string, format checklistFormat, d *document) *Backlog {
	b := &Backlog{Format: format.name}
	list := format.read(d)
	switch {
	case d.openFence >= 0:
		src.fail(d.openFence+1, "this step is in a code fence that is never closed; close the fence above it")
		return b
	case len(list.parts) == 0:
		src.fail(0, `there are no tasks; %s starts each with "- [ ]", outside any code fence or comment`, format.name)
		return b
	case len(list.parts) > taskcheck.MaxTasks:
		src.fail(0, "there are %d tasks, and the limit is %d; split them up", len(list.parts), taskcheck.MaxTasks)
		return b
	case len(d.fenced) > 0:
		b.note("%s:%d: what looks like a step is in a code fence, and is not read", src.name, d.fenced[0]+1)
	}
	b.Tasks = list.tasks(r.featureName(path))
	b.Total = len(b.Tasks)
	background := r.background(b, path, format, d.text(0, list.parts[0].from))
	for i, t := range b.Tasks {
		if t.Cuttable {
			b.setAside(t.ID, "only optional steps are left")
		}
		if !t.Done {
			b.Tasks[i].Background = background
		}
	}
	return b
}

// featureName is that of the folder of a tasks.md, or else of the file. The name of a clone's own folder would not last.
func (r Reader) featureName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if filepath.Base(path) == checklistFile && filepath.Dir(path) != r.Repository {
		name = filepath.Base(filepath.Dir(path))
	}
	if path == "" {
		name = "tasks"
	}
	return slug(name)
}

// background is the introduction of a tasks.md and the documents beside it. Their names come first, so that an author
// can look up what the limit cuts off.
func (r Reader) background(b *Backlog, path string, format checklistFormat, introduction string) string {
	var found, texts []string
	if introduction != "" {
		texts = append(texts, fmt.Sprintf("<document name=%q>\n%s\n</document>", "the start of the task list", introduction))
	}
	for _, file := range documentsBeside(path, format.documents) {
		name, inside := paths.Below(r.Repository, file)
		if r.Repository == "" || !inside || !r.mayRead(file) {
			b.note("%s is not given to the authors, as it is a link, hidden or outside the repository", file)
			continue
		}
		text, err := textfile.Read(file, maxBacklogBytes)
		if err != nil {
			b.note("%v; it is not given to the authors", err)
			continue
		}
		found = append(found, filepath.ToSlash(name))
		texts = append(texts, fmt.Sprintf("<document name=%q>\n%s\n</document>", filepath.ToSlash(name), strings.TrimSpace(text)))
	}
	if len(texts) == 0 {
		return ""
	}
	lead := "The documents below describe the whole feature, of which this task is a part. Other tasks build the rest."
	if len(found) > 0 {
		lead += " They are " + strings.Join(found, ", ") + "."
	}
	return lead + "\n\n" + strings.Join(texts, "\n\n")
}

func documentsBeside(path, patterns string) (files []string) {
	if path == "" {
		return nil
	}
	for pattern := range strings.FieldsSeq(patterns) {
		files = append(files, find(filepath.Dir(path), pattern)...)
	}
	return files
}

// mayRead reports whether a file that the user did not name may reach a model. A link could lead to any secret.
func (r Reader) mayRead(file string) bool {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil || resolved != file {
		return false
	}
	info, err := os.Stat(file)
	hidden := slices.ContainsFunc(r.Hidden, func(path string) bool { return paths.Within(resolve(path), file) })
	return err == nil && info.Mode().IsRegular() && !hidden
}

// limitBackgrounds cuts each task's background to its share, at the end of a line.
func limitBackgrounds(tasks []event.Task) {
	sharing := 0
	for _, t := range tasks {
		if t.Background != "" {
			sharing++
		}
	}
	limit := min(maxBackgroundBytes, maxBackgroundsBytes/cmp.Or(sharing, 1))
	for i, t := range tasks {
		if len(t.Background) > limit {
			kept := t.Background[:max(strings.LastIndexByte(t.Background[:limit], '\n'), 0)]
			tasks[i].Background = fmt.Sprintf("%s\n\n[The other %d bytes are cut off. Read them in the files.]", kept, len(t.Background)-len(kept))
		}
	}
}
