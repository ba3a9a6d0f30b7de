package workspace

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// checkObstacles makes a clash of a file that cannot be written because something that stays is in its way.
func (r *reverter) checkObstacles(file string, f *pathState) {
	if !f.changes() || f.want.mode == 0 {
		return
	}
	obstacle := r.obstacleTo(file)
	switch {
	case obstacle == "":
	case isFolderPath(file):
		f.want = f.now // an empty folder is not worth a refusal
	default:
		f.clash = obstacle + " is in its way; move that aside"
	}
}

// obstacleTo returns the path of whatever will be in the way of writing file, or "".
func (r *reverter) obstacleTo(file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if f := r.files[dir]; f.changes() && f.want.mode != 0 {
			return dir
		}
	}
	if above := obstacleAbove(r.root, file); above != "" {
		if r.removes(above) {
			return ""
		}
		return above
	}
	switch info, err := os.Lstat(onDisk(r.root, file)); {
	case err != nil, isFolderPath(file), isRecordable(info.Mode()):
		return ""
	case info.IsDir():
		return r.remainingIn(file + "/")
	}
	return file
}

func (r *reverter) removes(file string) bool {
	f := r.files[file]
	return f.changes() && f.want.mode == 0
}

// remainingIn returns something below dir, other than a folder, that the plan does not remove.
func (r *reverter) remainingIn(dir string) string {
	found, err := os.ReadDir(onDisk(r.root, dir))
	if err != nil {
		return dir
	}
	for _, d := range found {
		if remaining := r.remainingAt(dir, d); remaining != "" {
			return remaining
		}
	}
	return ""
}

func (r *reverter) remainingAt(dir string, d fs.DirEntry) string {
	file := dir + d.Name()
	switch {
	case d.IsDir():
		return r.remainingIn(file + "/")
	case r.removes(file):
		return ""
	}
	return file
}

// repositoryRemarks names the git directories that stay behind in folders whose files all go, as after a clone.
func (r *reverter) repositoryRemarks(files []Reverted) (remarks []Remark) {
	seen := map[string]bool{}
	for _, f := range files {
		if f.To != "" {
			continue
		}
		for dir := path.Dir(strings.TrimSuffix(f.Path, "/")); dir != "." && !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if r.exists(dir+"/.git") && !r.keepsFileIn(dir+"/") {
				remarks = append(remarks, Remark{dir + "/.git", "it is a repository's own data, which is never recorded or removed"})
			}
		}
	}
	return remarks
}

func (r *reverter) keepsFileIn(dir string) bool {
	found, _ := os.ReadDir(onDisk(r.root, dir))
	return slices.ContainsFunc(found, func(d fs.DirEntry) bool { return !isDotGit(d.Name()) && r.remainingAt(dir, d) != "" })
}
