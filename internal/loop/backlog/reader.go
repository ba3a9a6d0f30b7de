package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
	"github.com/tenon/tenon/internal/files/textfile"
)

const (
	ownFormat = "a tenon backlog"
	// maxJSONBytes is larger than a backlog's limit, as these files keep all the tasks that a project ever had.
	maxJSONBytes = 64 << 20
)

// Backlog is what was read from a file or a folder.
type Backlog struct {
	// Format is for people, as in "Kiro".
	Format string
	// Tasks are checked, and in order of priority. Those that are done may be left out, so there may be none.
	Tasks []event.Task
	// Total counts those too.
	Total int
	// Notes say what was not read, and why.
	Notes []string
	// SetAside has the ids of the tasks that the file does not offer for work now, by the reason. They are cuttable.
	SetAside map[string][]string
}

// Open counts the tasks that are to be worked on, with or without the cuttable ones.
func (b *Backlog) Open(cuttable bool) (count int) {
	for _, t := range b.Tasks {
		if !t.Done && (cuttable || !t.Cuttable) {
			count++
		}
	}
	return count
}

func (b *Backlog) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

func (b *Backlog) setAside(id, why string) {
	if b.SetAside == nil {
		b.SetAside = map[string][]string{}
	}
	b.SetAside[why] = append(b.SetAside[why], id)
}

// Reader reads task files of any format. It keeps nothing, and a task has the same id each time that it is read.
type Reader struct {
	// Repository is the folder outside which no document is given to an author.
	Repository string
	// Hidden are the paths that are kept from models.
	Hidden []string
}

// Read reads a file, or a folder of them. The error for a missing one matches fs.ErrNotExist, and that for one
// whose text is at fault matches Fault.
func (r Reader) Read(path string) (*Backlog, error) {
	if r.Repository != "" {
		r.Repository = resolve(r.Repository)
	}
	read := r.readFile
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		read = r.readFolder
	}
	b, err := read(path)
	if err != nil {
		return nil, err
	}
	return b, b.finish(path)
}

// Parse returns the checked tasks of a text in any format. Errors call it name.
func Parse(name, text string) ([]event.Task, error) {
	text, err := textfile.ReadFrom(strings.NewReader(text), name, maxBacklogBytes)
	if err != nil {
		return nil, err
	}
	b, err := Reader{}.parse(name, "", text)
	if err != nil {
		return nil, err
	}
	if len(b.Tasks) == 0 {
		return nil, fmt.Errorf("%s: no task is open", name)
	}
	return b.Tasks, b.finish(name)
}

func (b *Backlog) finish(name string) error {
	if len(b.Tasks) == 0 {
		return nil
	}
	limitBackgrounds(b.Tasks)
	src := source{name, &faults{}}
	for _, p := range taskcheck.All(b.Tasks) {
		src.fail(0, "%s", p.Text)
	}
	return src.err()
}

func (r Reader) readFile(name string) (*Backlog, error) {
	limit := int64(maxBacklogBytes)
	if among(filepath.Ext(name), ".json .jsonl") {
		limit = maxJSONBytes
	}
	text, err := textfile.Read(name, limit)
	if err != nil {
		return nil, err
	}
	return r.parse(name, filepath.Join(resolve(filepath.Dir(name)), filepath.Base(name)), text)
}

// parse chooses the reader for a text. The path is absolute, or empty for a text that is in no file.
func (r Reader) parse(name, path, text string) (*Backlog, error) {
	src := source{name, &faults{}}
	var b *Backlog
	switch {
	case among(filepath.Ext(path), ".jsonl") || looksLikeBeads(text):
		b = readBeads(src, text, time.Now())
	case among(filepath.Ext(path), ".json") || strings.HasPrefix(strings.TrimSpace(text), "{"):
		b = readTaskmaster(src, path, text)
	default:
		return r.parseText(src, path, text)
	}
	return b, src.err()
}

func (r Reader) parseText(src source, path, text string) (*Backlog, error) {
	tasks, err := parseOwn(src.name, text)
	own := &Backlog{Format: ownFormat, Tasks: tasks, Total: len(tasks)}
	d := parseMarkdown(text)
	if err == nil && isPlainlyOwn(d) {
		return own, nil
	}
	if isCard(text) {
		b := r.readOneCard(src, path, text)
		return b, src.err()
	}
	if format, ok := checklistFormatOf(path, d); ok {
		b := r.readFeature(src, path, format, d)
		return b, src.err()
	}
	return own, err
}

var (
	ownField   = pattern(`^\s*(?:paths|needs|locks?|kind|check|cuttable):`)
	ownHeading = pattern(`^(?:\p{Ll}[\p{Ll}\d_.-]*|` + ticket + `): `)
)

// isPlainlyOwn reports whether a file has a field or a task's heading as only tenon's backlogs write them.
func isPlainlyOwn(d *document) bool {
	hasField := func(at int) bool { return at+1 < len(d.lines) && ownField().MatchString(d.lines[at+1]) }
	isOwnSection := func(s *section) bool { return s.level == 2 && ownHeading().MatchString(s.title) || hasField(s.line) }
	return slices.ContainsFunc(d.sections, isOwnSection) || slices.ContainsFunc(d.steps, func(s *step) bool { return hasField(s.line) })
}

// layouts are the ways from a folder to the files of each tool. The folder is the project, or any on the way down.
var layouts = []string{
	"backlog/tasks/*.md", ".backlog/tasks/*.md", ".taskmaster/tasks/tasks.json", ".beads/issues.jsonl",
	".kiro/specs/*/" + checklistFile, "openspec/changes/*/" + checklistFile, "specs/*/" + checklistFile,
}

func (r Reader) readFolder(name string) (*Backlog, error) {
	folder := resolve(name)
	files, err := r.taskFilesIn(name, folder)
	if err != nil {
		return nil, err
	}
	if files == nil {
		return emptyFolder(name, folder)
	}
	all := &Backlog{}
	if filepath.Ext(files[0]) == ".md" && filepath.Base(files[0]) != checklistFile {
		all.Format = backlogMD
		all.addCards(linkCards(r.readCards(all, filepath.Dir(files[0]))))
		return all, nil
	}
	var errs []error
	for _, file := range files {
		if !r.mayRead(file) {
			all.note("left out %s: it is a link, or hidden", file)
			continue
		}
		b, err := r.readFile(filepath.Join(name, strings.TrimPrefix(file, folder)))
		errs = append(errs, err)
		if err == nil {
			all.add(b)
		}
	}
	if all.Format == "" && len(errs) == 0 {
		return nil, fmt.Errorf("each task file in %s is a link, or hidden; name the file itself", name)
	}
	return all, errors.Join(errs...)
}

func (b *Backlog) add(more *Backlog) {
	b.Format = cmp.Or(b.Format, more.Format)
	b.Tasks = append(b.Tasks, more.Tasks...)
	b.Total += more.Total
	b.Notes = append(b.Notes, more.Notes...)
	for why, ids := range more.SetAside {
		for _, id := range ids {
			b.setAside(id, why)
		}
	}
}

// taskFilesIn finds the files of the one tool that has any in a folder.
func (r Reader) taskFilesIn(name, folder string) ([]string, error) {
	var files, homes []string
	for _, layout := range layouts {
		if found := r.findTaskFiles(folder, layout); len(found) > 0 {
			files = found
			homes = append(homes, filepath.Join(name, strings.Split(layout, "/")[0]))
		}
	}
	if len(homes) > 1 {
		return nil, fmt.Errorf("%s has the tasks of several tools; name one of %s", name, strings.Join(homes, ", "))
	}
	for _, below := range []string{checklistFile, "tasks.json", "issues.jsonl", "tasks/tasks.json", "tasks/*.md", "*.md", "changes/*/" + checklistFile, "*/" + checklistFile} {
		if files == nil {
			files = r.findTaskFiles(folder, below)
		}
	}
	return files, nil
}

// emptyFolder tells a tool's folder, whose tasks have all been moved away as finished, from one that is no backlog.
func emptyFolder(name, folder string) (*Backlog, error) {
	switch base := filepath.Base(folder); {
	case base == "openspec" || base == "changes" && filepath.Base(filepath.Dir(folder)) == "openspec":
		return &Backlog{Format: "OpenSpec"}, nil
	case find(folder, "completed") != nil && find(folder, "config.yml") != nil, base == "tasks" && find(filepath.Dir(folder), "config.yml") != nil:
		return &Backlog{Format: backlogMD}, nil
	}
	return nil, fmt.Errorf("the folder %s has no %s, tasks.json, issues.jsonl or Backlog.md cards; name a task file, or the folder of those", name, checklistFile)
}

// findTaskFiles is find, where *.md stands for a folder that has cards.
func (r Reader) findTaskFiles(folder, pattern string) []string {
	files := find(folder, pattern)
	if !strings.HasSuffix(pattern, "*.md") {
		return files
	}
	for _, file := range files {
		if !r.mayRead(file) {
			continue
		}
		if text, err := textfile.Read(file, maxBacklogBytes); err == nil && isCard(text) {
			return []string{file}
		}
	}
	return nil
}

// find returns the files below a folder that match a pattern, by name. A * does not match a name that starts with a dot.
func find(folder, pattern string) (files []string) {
	matches, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are constants
	for _, match := range matches {
		if strings.Count("/"+match, "/.") == strings.Count("/"+pattern, "/.") {
			files = append(files, filepath.Join(folder, match))
		}
	}
	return files
}

// resolve makes a path absolute and free of links, as far as it can.
func resolve(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// names holds the ids that are taken, in lower case.
type names map[string]bool

// take returns an id that is safe and free. One that is taken gets a mark of the task's title.
func (n names) take(id, title string) string {
	if taskcheck.NameFault(id) != "" || taskcheck.NameFault(id+"-"+digest(title)) != "" {
		id = slug(id)
	}
	free := id
	for mark := digest(title); n[strings.ToLower(free)]; mark = digest(mark + fmt.Sprint(len(n))) {
		free = id + "-" + mark
	}
	n[strings.ToLower(free)] = true
	return free
}

// RepositoryOf returns the top of the checkout that a folder is in, or the folder itself if it is in none.
func RepositoryOf(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}
