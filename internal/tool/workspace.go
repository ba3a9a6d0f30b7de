package tool

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool/document"
)

// Workspace is all that a tool can reach. Package toolbox implements it with real files, processes and connections.
type Workspace interface {
	// Reading calls use with the path, if the model may look at it. It sets the Outcome's Path, and begins an error with it.
	Reading(path string, use func(Path) (Outcome, error)) (Outcome, error)
	// Writing is Reading for a path that the model may write. No other tool writes a file until use returns.
	Writing(path string, use func(Path) (Outcome, error)) (Outcome, error)
	// Changing is Writing for several files, which plan is given by their paths. All of its changes are made, in order, or none.
	Changing(paths []string, plan func(map[string]Path) ([]Change, error)) error
	// BrokenSyntax says where the new text of the named file fails to parse. It is empty unless the old text did parse.
	BrokenSyntax(ctx context.Context, name, before, after string) string

	// RunCommand runs a script in a fresh shell at the workspace's root, and keeps about limit bytes of its output.
	RunCommand(ctx context.Context, script string, timeout time.Duration, limit int) (Command, error)
	// CommandTimeout is the default and the longest time for one command.
	CommandTimeout() time.Duration
	// Download gets at most maxBytes from a web address, following at most 10 redirects.
	Download(ctx context.Context, address string, maxBytes int64) (Download, error)

	// Mask hides secrets. Every result is masked at the end, but a tool that cuts a text must mask it first.
	Mask(text string) string
	Now() time.Time
	// Getenv reads a variable of tenon's own environment.
	Getenv(name string) string
}

// Change gives a file new content, unless it moves or removes it.
type Change struct {
	File   Path
	Data   []byte
	MoveTo Path
	Remove bool
}

var (
	// ErrPartlyChanged is matched by an error of Changing after which not all could be taken back.
	ErrPartlyChanged = errors.New("some files were changed and could not be put back")
	// ErrPicture is matched by the error for a picture that is opened as text.
	ErrPicture = errors.New("this is an image")
)

// Path is a file or a folder, which need not exist. An error for a missing one matches fs.ErrNotExist.
// It is inside the workspace, unless it is one of a dependency's that is being read.
type Path interface {
	// Name is the path as the model knows it: cleaned, with slashes, and relative if it is inside.
	Name() string
	// Explain puts the name before an error, and suggests another for a file that is missing.
	Explain(err error) error
	// CheckFile returns an error unless this is a regular file of the workspace that can be read.
	CheckFile() error
	// OpenText opens a text file of any size, for its bytes as they are stored. Reading fails once ctx ends.
	OpenText(ctx context.Context) (r io.ReadCloser, size int64, err error)
	// Picture reads an image that a model can be shown, and describes it.
	Picture() (picture event.Image, description string, err error)
	// Load reads a whole text file of at most document.MaxSize bytes.
	Load() (*document.Document, error)
	// Save creates or replaces the file. After a crash the old or the new content is there in full.
	Save(data []byte) error
	// List returns a folder's entries, sorted by name.
	List() ([]Entry, error)
	// Search looks for lines in the file, or in the folder's files that glob selects. It formats about limit bytes of them.
	Search(ctx context.Context, pattern, glob string, limit int) (Matches, error)

	// Seen returns the digest of the content that the model last saw, or "" if it has not read the file.
	Seen() string
	SetSeen(digest string)
}

// Entry is one name in a folder.
type Entry struct {
	fs.DirEntry
	// Target is where a symbolic link points.
	Target string
}

// Matches is what a search found.
type Matches struct {
	// Files are those with a match, in the order of their paths.
	Files []FileMatches
	// Searched counts the files that were covered, and Unreadable those among them that could not be read.
	Searched, Unreadable int
}

// FileMatches is what a search found in one file.
type FileMatches struct {
	Path string
	// Rows are its first matching lines, masked and written as path:line:text. Count counts them all.
	Rows  []string
	Count int
	// Lines has the number of each row's line.
	Lines []int
}

// Command is what came of running one.
type Command struct {
	Output CommandOutput
	// Interrupted is set if the context ended first. The fields below are then empty.
	Interrupted bool
	ExitCode    int
	TimedOut    bool
	// Signal names the signal that ended the shell, if one did.
	Signal string
	// Denial is a sentence that says what the sandbox probably refused, or is empty.
	Denial string
}

// CommandOutput is the head and the tail of what a command printed, masked.
type CommandOutput interface {
	// Ending returns the last few lines.
	Ending() string
	// Render returns the output followed by status, within the limit.
	Render(status string) string
}

// Download is what a web server sent.
type Download struct {
	Status int
	// Address is the last one, after any redirects.
	Address *url.URL
	// ContentType is in lower case. If the server gave none, it is told from the body.
	ContentType string
	Body        []byte
}
