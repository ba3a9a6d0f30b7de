package agentcli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxLineBytes allows for a frame that holds an image. The rest of a longer line is dropped.
	maxLineBytes = 16 << 20
	// The newest keptLines lines stay in memory, each up to keptLineLength characters.
	keptLines      = 5000
	keptLineLength = 16 << 10
)

// Stream names one of a CLI's two outputs.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// Line is one line of a CLI's output.
type Line struct {
	Time   time.Time `json:"time"`
	Stream Stream    `json:"stream"`
	Text   string    `json:"text"`
}

// readLine returns the start of the next line and the size of all of it. With an error, the line has no end.
func readLine(r *bufio.Reader) (text []byte, size int64, err error) {
	for {
		part, err := r.ReadSlice('\n')
		text = append(text, part[:min(len(part), maxLineBytes-len(text))]...)
		size += int64(len(part))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, size, err
		}
	}
}

// eachLine passes on a stream's lines as UTF-8, with no byte order mark and no line end, until take declines one.
func eachLine(stream Stream, from io.Reader, take func(Line) bool) {
	r := bufio.NewReader(from)
	for {
		raw, size, err := readLine(r)
		text := strings.TrimPrefix(string(raw), "\ufeff")
		text = strings.ToValidUTF8(strings.TrimRight(text, "\r\n"), "\ufffd")
		if size > maxLineBytes {
			text = fmt.Sprintf("a line of %d bytes was dropped, as the limit is %d MiB", size, maxLineBytes>>20)
		}
		if size > 0 && !take(Line{time.Now().UTC(), stream, text}) {
			return
		}
		if err != nil {
			return
		}
	}
}

// output keeps a run's lines: the newest in memory, and all in a file for each stream if it has a folder.
type output struct {
	mu     sync.Mutex
	recent []Line
	files  map[Stream]*os.File
}

func (o *output) open(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	o.files = map[Stream]*os.File{}
	for _, stream := range []Stream{Stdout, Stderr} {
		f, err := os.OpenFile(logFile(folder, stream), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		o.files[stream] = f
	}
	return nil
}

func logFile(folder string, stream Stream) string {
	return filepath.Join(folder, string(stream)+".jsonl")
}

func (o *output) add(l Line) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept := Line{l.Time, l.Stream, strings.Clone(clip(l.Text, keptLineLength))}
	excess := max(0, len(o.recent)+1-keptLines)
	o.recent = append(o.recent[excess:], kept)
	if f := o.files[l.Stream]; f != nil {
		return errors.Join(json.NewEncoder(f).Encode(l), f.Sync())
	}
	return nil
}

// close lets go of the files, which Windows would not delete while they are open.
func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range o.files {
		f.Close()
	}
	o.files = nil
}

// Output returns the run's last 5,000 lines, with secrets masked and long ones cut short.
func (r *Run) Output() []Line {
	r.output.mu.Lock()
	defer r.output.mu.Unlock()
	return slices.Clone(r.output.recent)
}

// Log returns all the lines of a run, live or ended, in order of time. It needs Options.LogDir.
func (r *Runner) Log(id string) ([]Line, error) {
	folder, err := r.logFolder(id)
	if err != nil {
		return nil, err
	}
	var lines []Line
	for _, stream := range []Stream{Stdout, Stderr} {
		text, err := os.ReadFile(logFile(folder, stream))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("run %s has no log: %w", id, err)
		} else if err != nil {
			return nil, err
		}
		for record := range strings.Lines(string(text)) {
			// A crash may have cut a line short.
			var l Line
			if err := json.Unmarshal([]byte(record), &l); err == nil {
				lines = append(lines, l)
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
	return lines, nil
}

// Forget removes the log of a run that has ended.
func (r *Runner) Forget(id string) error {
	folder, err := r.logFolder(id)
	if err == nil {
		err = r.claim(id)
	}
	if err != nil {
		return err
	}
	defer r.live.Delete(id)
	return os.RemoveAll(folder)
}

func (r *Runner) logFolder(id string) (string, error) {
	if r.options.LogDir == "" || !isPlainName(id) {
		return "", fmt.Errorf("%q names no log; logs are kept by a run's id when Options.LogDir is set", id)
	}
	return filepath.Join(r.options.LogDir, id), nil
}
