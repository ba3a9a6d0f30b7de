package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/gitview"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// This file keeps from commands the logins in files whose other settings they need.

// mixedFileRules hides the user's settings files that hold credentials.
func (c *Confiner) mixedFileRules() (hidden rules) {
	for _, file := range c.mixedFiles() {
		if path := resolve(file.Path); !c.allowsReading(path) {
			hidden = append(hidden, rule{path: path, access: noAccess, why: whyCredentials})
		}
	}
	return hidden
}

// gitLogins returns the settings of a checkout's repository if they hold a login, as a clone with a token and many a
// CI job leave them. The user who makes that repository writable wants git to have it.
func (c *Confiner) gitLogins(checkout string) []toolchain.MixedFile {
	repo, found := gitview.Find(checkout)
	if !found || leadsTo(c.settings.AllowWrite, repo.Common) {
		return nil
	}
	path := resolve(filepath.Join(repo.Common, "config"))
	file := toolchain.MixedFile{Path: path, Clean: toolchain.WithoutCredentials(readSecretFile(path))}
	if c.allowsReading(path) || loginsIn(file) == nil {
		return nil
	}
	return []toolchain.MixedFile{file}
}

// gitLoginRules hides the repository's real settings. Git itself reads a copy without the logins.
func (b *Box) gitLoginRules() (hidden rules) {
	for _, file := range b.gitLogins() {
		if coveredByCopy := b.area.mountRules().find(file.Path).source != ""; !coveredByCopy {
			hidden = append(hidden, rule{path: file.Path, access: noAccess, why: whyCredentials})
		}
	}
	return hidden
}

// exposedLogins returns the files with logins that commands may be able to read.
func (b *Box) exposedLogins() []toolchain.MixedFile {
	c := b.confiner
	if c.level.isolates {
		return nil
	}
	revealed := slices.DeleteFunc(slices.Clone(c.mixedFiles()), func(file toolchain.MixedFile) bool {
		return file.Variable != "" || c.allowsReading(resolve(file.Path))
	})
	return append(revealed, b.gitLogins()...)
}

// loginsIn returns what to mask of a file: the lines that its clean form lacks, and the secrets in them.
func loginsIn(file toolchain.MixedFile) (logins []string) {
	const longestTag = len("</property>")
	for line := range strings.Lines(readSecretFile(file.Path)) {
		line = strings.TrimSpace(line)
		hasOnlyUserName := strings.Contains(line, "://") && !secret.InVariable("", line)
		if len(line) <= longestTag || strings.Contains(file.Clean, line) || hasOnlyUserName {
			continue
		}
		logins = append(logins, line)
		logins = append(logins, secret.Distinctive([]string{"=" + line, "PASSWORD=" + settingIn(line).Value})...)
	}
	return logins
}

// addCleanSettings stands a copy without credentials in for each settings file that has some.
// Where neither a mount nor a variable can do that, the file stays readable: its package manager needs it.
func (b *Box) addCleanSettings(l *layout) error {
	c := b.confiner
	for i, file := range c.mixedFiles() {
		path := resolve(file.Path)
		clean := filepath.Join(b.folder.path, strconv.Itoa(i)+"-"+filepath.Base(file.Path))
		if c.allowsReading(path) {
			continue
		}
		if err := os.WriteFile(clean, []byte(file.Clean), 0o600); err != nil {
			return err
		}
		switch {
		case c.level.isolates:
			l.rules = append(l.rules, rule{path: path, source: clean})
		case file.Variable != "":
			l.setenv(file.Variable+"="+clean, strings.ToUpper(file.Variable)+"="+clean)
		default:
			l.rules.reveal(path)
		}
	}
	return nil
}

// addCleanGitSettings shows the repository's settings without their logins, where a mount can, so that git still works in the user's checkout.
func (b *Box) addCleanGitSettings(l *layout) error {
	if !b.confiner.level.isolates || b.gitLoginRules() == nil {
		return nil
	}
	file := b.gitLogins()[0]
	clean := filepath.Join(b.folder.path, "git-config")
	l.rules = append(l.rules, rule{path: file.Path, source: clean})
	return os.WriteFile(clean, []byte(file.Clean), 0o600)
}
