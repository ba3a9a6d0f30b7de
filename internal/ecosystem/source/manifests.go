package source

import "path"

// IsLockFile reports whether a package manager generates the file in order to pin versions. It goes by the name alone.
func (c *Catalog) IsLockFile(file string) bool { return c.lockFiles.has(path.Base(file)) }

// IsWrittenByPackageManager reports whether the file is a lock file, or a manifest that its package manager edits unasked.
func (c *Catalog) IsWrittenByPackageManager(file string) bool {
	return c.IsLockFile(file) || c.toolEdited.has(path.Base(file))
}

// TestScriptEdit returns the old and the new test script of a manifest, and reports whether the change replaced a real one.
func (c *Catalog) TestScriptEdit(change FileChange) (before, after string, edited bool) {
	manifest, _ := c.manifestOf(change.Path)
	if manifest.TestScript == nil {
		return "", "", false
	}
	before, wasPlaceholder := manifest.TestScript(change.Old)
	after, _ = manifest.TestScript(change.New)
	return before, after, !wasPlaceholder && before != after
}
