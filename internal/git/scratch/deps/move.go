package deps

import (
	"os"
	"path/filepath"
	"strings"
)

// Move describes a project's passage to another folder. All its paths are absolute.
type Move struct {
	// From is the folder that holds the dependencies, and then any other checkout of the project that they may name.
	From []string
	To   string
}

// inside returns file as a slash-separated path from the top of the project, if it lies in one of the originals.
func (m Move) inside(file string) (string, bool) {
	for _, from := range m.From {
		if rest, ok := strings.CutPrefix(file, from); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
			return filepath.ToSlash(filepath.Clean("." + rest)), true
		}
	}
	return "", false
}

// rewrite replaces each path in text that leads into an original.
func (m Move) rewrite(text string) string {
	var out strings.Builder
	for done := 0; ; {
		start, length := m.nextMention(text, done)
		if start < 0 {
			return out.String() + text[done:]
		}
		out.WriteString(text[done:start] + m.To)
		done = start + length
	}
}

func (m Move) nextMention(text string, after int) (start, length int) {
	start = -1
	for _, from := range m.From {
		if at := indexOfPath(text, from, after); at >= 0 && (start < 0 || at < start) {
			start = at
			length = len(from)
		}
	}
	return start, length
}

// indexOfPath finds dir in text, but not as a part of a longer name: /app is neither in /src/app nor in /app2.
func indexOfPath(text, dir string, after int) int {
	for {
		at := strings.Index(text[after:], dir)
		if at < 0 {
			return -1
		}
		at += after
		end := at + len(dir)
		startsName := at == 0 || !isNameByte(text[at-1])
		endsName := end == len(text) || !isNameByte(text[end])
		if startsName && endsName {
			return at
		}
		after = at + 1
	}
}

// isNameByte reports whether c commonly occurs in a file's name. Every byte of a character beyond ASCII counts.
func isNameByte(c byte) bool {
	isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
	isDigit := '0' <= c && c <= '9'
	return isLetter || isDigit || c >= 0x80 || strings.IndexByte("._-+@~", c) >= 0
}

// maxShebang is the longest first line that every kernel reads whole.
const maxShebang = 127

// rewriteScript is rewrite for a file that may be a Python script whose first line names its interpreter. A path that
// no longer fits there moves into a line that is a command to sh and a string to Python.
func (m Move) rewriteScript(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	python, options, _ := strings.Cut(strings.TrimPrefix(first, "#!"), " ")
	name, ours := m.inside(python)
	moved := onDisk(m.To, name)
	fits := len("#!"+moved+" "+options) <= maxShebang && !strings.ContainsAny(moved, " \t")
	if !strings.HasPrefix(first, "#!") || !ours || fits {
		return m.rewrite(text)
	}
	return "#!/bin/sh\n'''exec' " + ShellQuote(moved) + " " + options + ` "$0" "$@" #'''` + "\n" + m.rewrite(rest)
}

// ShellQuote makes text one word for sh.
func ShellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'" }
