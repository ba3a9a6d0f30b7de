package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
)

// The layout read here is described in git's manual page gitformat-index.
const (
	indexStatSize     = 40
	indexModeOffset   = 24
	indexExtendedFlag = 0x4000
	indexNameMask     = 0x0fff
	modeSubmodule     = 0o160000
)

// trackedPaths returns the sorted paths in the index of gitDir. A submodule's path ends in a slash. An index that is
// missing or damaged tracks nothing.
//
// Reading the index here, not through "git ls-files", is what lets Touched tell "git add -f" from "git status".
func trackedPaths(gitDir string) []string {
	data := readIfRegular(filepath.Join(gitDir, "index"))
	// The file does not name its hash, but only the right size parses through to the end.
	for _, idSize := range []int{sha1.Size, sha256.Size} {
		paths, link, ok := parseIndex(data, idSize)
		if !ok {
			continue
		}
		if len(link) >= idSize {
			paths = append(paths, sharedPaths(gitDir, link, idSize)...)
		}
		// Both halves of a split index have nameless entries.
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" || path == "/" })
		slices.Sort(paths)
		return slices.Compact(paths)
	}
	return nil
}

// parseIndex returns an index's paths in file order and, if it is a split index, its link extension.
func parseIndex(data []byte, idSize int) (paths []string, link []byte, ok bool) {
	c := cursor{rest: data}
	magic := c.take(4)
	version := c.uint32()
	count := c.uint32()
	if string(magic) != "DIRC" || version < 2 || version > 4 || int64(count) > int64(len(data)) {
		return nil, nil, false
	}
	paths = make([]string, 0, count)
	previous := ""
	for range count {
		path, mode := c.indexEntry(version, idSize, previous)
		if c.failed {
			return nil, nil, false
		}
		previous = path
		if mode == modeSubmodule {
			path += "/"
		}
		paths = append(paths, path)
	}
	for len(c.rest) > idSize {
		name := c.take(4)
		body := c.take(int(c.uint32()))
		if string(name) == "link" {
			link = body
		}
	}
	return paths, link, !c.failed && len(c.rest) == idSize
}

// indexEntry reads one entry of an index. Version 4 writes each path as a change to the previous one.
func (c *cursor) indexEntry(version uint32, idSize int, previous string) (path string, mode uint32) {
	start := len(c.rest)
	c.take(indexModeOffset)
	mode = c.uint32()
	c.take(indexStatSize - indexModeOffset - 4 + idSize)
	flags := c.uint16()
	if flags&indexExtendedFlag != 0 {
		c.take(2)
	}
	if version == 4 {
		kept := len(previous) - c.offsetVarint()
		path = previous[:min(max(kept, 0), len(previous))] + string(c.untilNul())
	} else {
		path = string(c.untilNul())
		c.take((len(c.rest) - start) & 7) // an entry is padded to a multiple of 8 bytes
	}
	if min(len(path), indexNameMask) != int(flags&indexNameMask) {
		c.fail()
	}
	return path, mode
}

// sharedPaths returns the paths that a split index inherits: its shared index less those that link marks as deleted.
// The marks are a bitmap in which each header word gives a run of equal words and a count of literal words to follow.
func sharedPaths(gitDir string, link []byte, idSize int) []string {
	shared := readIfRegular(filepath.Join(gitDir, "sharedindex."+hex.EncodeToString(link[:idSize])))
	paths, _, _ := parseIndex(shared, idSize)
	next := 0
	applyWord := func(deleted uint64) {
		for bit := 0; bit < 64 && next < len(paths); bit++ {
			if deleted>>bit&1 == 1 {
				paths[next] = ""
			}
			next++
		}
	}
	c := cursor{rest: link[idSize:]}
	c.uint32() // size in bits
	words := cursor{rest: c.take(8 * int(c.uint32()))}
	for len(words.rest) > 0 {
		header := words.uint64()
		for run := uint32(header >> 1); run > 0 && next < len(paths); run-- {
			applyWord(-(header & 1)) // every bit is the header's lowest
		}
		for literals := header >> 33; literals > 0 && !words.failed; literals-- {
			applyWord(words.uint64())
		}
	}
	return paths
}
