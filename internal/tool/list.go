package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// footerRoom is kept free in a result for the note that says what was cut.
const footerRoom = 200

func (b *Box) listDir(at place, limit int) (Outcome, error) {
	entries, err := readDir(at.root, at.real)
	if err != nil {
		return Outcome{}, err
	}
	if len(entries) == 0 {
		return Outcome{Text: "[The folder is empty.]"}, nil
	}
	var text strings.Builder
	for i, entry := range entries {
		line := b.opts.Mask(describeEntry(at, entry)) + "\n"
		if text.Len()+len(line) > limit-footerRoom {
			fmt.Fprintf(&text, "[%d of %d entries shown. To find others, use bash with ls or find and a pattern.]", i, len(entries))
			break
		}
		text.WriteString(line)
	}
	return Outcome{Text: strings.TrimSuffix(text.String(), "\n")}, nil
}

// readDir returns a folder's entries sorted by name.
func readDir(root *os.Root, dir string) ([]fs.DirEntry, error) {
	info, err := root.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, errors.New("this is not a folder; read_file shows a file")
	}
	f, err := root.OpenFile(dir, os.O_RDONLY|openNoWait, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func describeEntry(dir place, entry fs.DirEntry) string {
	name := showName(entry.Name())
	switch mode := entry.Type(); {
	case mode.IsDir():
		return name + "/"
	case mode&fs.ModeSymlink != 0:
		target, _ := dir.root.Readlink(filepath.Join(dir.real, entry.Name()))
		return name + " -> " + showName(target)
	case !mode.IsRegular():
		return name + "\t" + specialKind(mode)
	}
	info, err := entry.Info()
	if err != nil {
		return name
	}
	return name + "\t" + byteSize(info.Size())
}
