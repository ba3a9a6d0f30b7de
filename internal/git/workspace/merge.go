package workspace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tenon/tenon/internal/git"
)

// mergeFiles joins two sets of changes to a file, in mode and in content, and reports whether they went together.
func (s *store) mergeFiles(ctx context.Context, base, ours, theirs node) (merged node, ok bool, err error) {
	if base.mode == modeSymlink || ours.mode == modeSymlink || theirs.mode == modeSymlink {
		return node{}, false, nil
	}
	merged.mode, _ = mergeValue(base.mode, ours.mode, theirs.mode) // with two modes, one side is always the base's
	if merged.id, ok = mergeValue(base.id, ours.id, theirs.id); ok {
		return merged, true, nil
	}
	text, ok, err := s.mergeText(ctx, ours.id, base.id, theirs.id)
	if !ok || err != nil {
		return node{}, false, err
	}
	err = s.write(func(b *batch) (err error) {
		merged.id, err = b.blob(text)
		return err
	})
	return merged, true, err
}

// mergeValue returns the value that a merge has if at most one side changed it, or both in the same way.
func mergeValue[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

// mergeText merges three versions of a text, given in the order that "git merge-file" takes: ours, base, theirs. It
// reports false on a conflict, and for content that is binary or was not recorded.
func (s *store) mergeText(ctx context.Context, versions ...objectID) (text []byte, ok bool, err error) {
	temp, err := os.MkdirTemp(s.tempDir(), "merge")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(temp)
	args := []string{"merge-file", "--stdout", "--quiet"}
	for i, id := range versions {
		data, err := s.read(id)
		if err != nil || IsStandIn(data) || bytes.IndexByte(data, 0) >= 0 {
			return nil, false, err
		}
		path := filepath.Join(temp, strconv.Itoa(i))
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, path)
	}
	var out bytes.Buffer
	err = storeGit(s.dir).Stream(ctx, &out, args...)
	// Up to 127, the status counts conflicts.
	if status := git.ExitCode(err); status > 0 && status < 128 {
		return nil, false, nil
	}
	return out.Bytes(), err == nil, err
}
