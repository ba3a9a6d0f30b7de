package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/gitview"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// layout is a sandbox in terms that every level understands.
type layout struct {
	rules rules
	env   []string
	// git is nil where there is no repository, or the user has made it writable.
	git *gitview.View
	// proxyPort is 0 without a proxy. ports are those of the host's loopback that commands may reach.
	proxyPort int
	ports     []int
	keychain  bool
}

func (b *Box) layOut() (*layout, error) {
	c := b.confiner
	l := &layout{keychain: b.area.Keychain}
	if b.area.Environ != nil {
		l.setenv(b.area.Environ...)
	} else {
		l.setenv(c.environ.given...)
	}
	for _, v := range c.variables {
		l.setenv(v.Name + "=" + v.Value)
	}
	l.setenv("TMPDIR=" + b.TempDir)
	if c.Kind() != Off {
		if err := b.layOutFiles(l); err != nil {
			return nil, err
		}
		if err := b.layOutNetwork(l); err != nil {
			return nil, err
		}
	}
	if b.area.Disposable && c.Kind() != Off {
		if err := b.addDisposableFolders(l); err != nil {
			return nil, err
		}
	}
	if c.level.layOut != nil {
		if err := c.level.layOut(b, l); err != nil {
			return nil, err
		}
	}
	l.setenv(c.environ.withoutWithheld(b.area.Env)...)
	if err := b.relayProxyLogins(l); err != nil {
		return nil, err
	}
	history, err := b.openHistory()
	if err != nil {
		return nil, err
	}
	if err := b.layOutGit(l, history.Objects); err != nil {
		return nil, err
	}
	if err := b.hideHistory(l, history); err != nil {
		return nil, err
	}
	if err := b.addProtected(l); err != nil {
		return nil, err
	}
	l.rules = l.rules.inOrder()
	return l, b.addOverlayFolders(l)
}

func (l *layout) getenv(name string) string { return toolchain.User(l.env).Getenv(name) }

// setenv sets NAME=value entries. It replaces rather than appends, as programs disagree on which of two entries counts.
func (l *layout) setenv(entries ...string) {
	for _, entry := range entries {
		name := entry[:strings.IndexByte(entry, '=')+1]
		l.env = slices.DeleteFunc(l.env, func(old string) bool { return len(name) > 1 && strings.HasPrefix(old, name) })
		l.env = append(l.env, entry)
	}
}

func (b *Box) layOutFiles(l *layout) error {
	c := b.confiner
	l.rules = slices.Clone(b.visible())
	// What is not there at the start could be neither shown nor hidden later.
	needed := slices.Concat([]string{c.paths.State}, b.area.Writable, b.area.Readable, c.settings.AllowWrite)
	if dir := c.configFolder(); dir != "" && l.rules.find(resolve(filepath.Dir(dir))).access == writable {
		needed = append(needed, dir)
	}
	for _, path := range needed {
		if !lookup.Exists(path) {
			_ = os.MkdirAll(path, 0o700) // if this fails, commands could not have made it either
		}
	}
	b.addCaches(l)
	b.addJavaOptions(l, "-Djava.io.tmpdir="+b.TempDir) // Java takes no notice of TMPDIR
	for _, name := range []string{"TMP", "TEMP"} {
		if l.getenv(name) != "" {
			l.setenv(name + "=" + b.TempDir)
		}
	}
	return errors.Join(b.addSecretPlaceholders(l), b.coverInMounts(l), b.addCleanSettings(l), b.addCleanGitSettings(l))
}

func (b *Box) addCaches(l *layout) {
	c := b.confiner
	var caches rules
	for _, path := range c.caches() {
		// One that commands can reach already needs no rule, and could have been swapped for a link to anywhere.
		if l.rules.find(path).access != writable && l.rules.find(resolve(path)).why != whyCredentials {
			caches.add(writable, path)
		}
	}
	for _, dir := range c.user.Path() {
		if caches.find(dir).access == writable {
			caches.add(readOnly, dir)
		}
	}
	l.rules = append(caches, l.rules...)
}

// addJavaOptions passes system properties to Maven and Gradle. They reach other JVMs,
// such as those of tests, only in a Java project, since that makes each print a line as it starts.
func (b *Box) addJavaOptions(l *layout, options string) {
	for _, name := range []string{"MAVEN_OPTS", "GRADLE_OPTS"} {
		l.setenv(name + "=" + strings.TrimSpace(l.getenv(name)+" "+options))
	}
	for _, name := range []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"} {
		if lookup.Exists(filepath.Join(cmp.Or(l.rules.find(b.area.Root).source, b.area.Root), name)) {
			l.setenv("JAVA_TOOL_OPTIONS=" + strings.TrimSpace(l.getenv("JAVA_TOOL_OPTIONS")+" "+options))
			return
		}
	}
}

// layOutGit gives commands a private view of the repository, and makes read-only whatever decides which programs git
// runs. objects, if set, stands in for the repository's folder of objects.
func (b *Box) layOutGit(l *layout, objects string) (err error) {
	c := b.confiner
	repo, found := gitview.Find(b.area.Root)
	if !found || b.area.Disposable || !c.ShieldsGit() {
		return nil
	}
	if madeWritable := leadsTo(slices.Concat(c.settings.AllowWrite, b.area.Writable), repo.Common); madeWritable {
		return nil
	}
	// A .git file that a command wrote in an earlier run could point at anything.
	if l.rules.find(repo.Dir).access == noAccess || l.rules.find(repo.Common).access == noAccess {
		l.rules.add(readOnly, filepath.Join(repo.Root, ".git"))
		return nil
	}
	repo.Objects = objects
	if l.git, err = repo.Create(filepath.Join(b.folder.path, "git"), c.level.isolates); err != nil {
		return err
	}
	for _, path := range append(repo.Controls(), filepath.Join(repo.Root, ".git"), repo.Common) {
		path = resolve(path)
		containsCheckout := paths.Within(path, repo.Root)
		if l.rules.find(path).access == writable && !containsCheckout && !leadsTo(c.settings.AllowWrite, path) {
			l.rules.add(readOnly, path)
		}
	}
	if c.level.isolates {
		l.mountGit()
		return nil
	}
	return b.redirectGit(l)
}

func (l *layout) mountGit() {
	v := l.git
	l.rules = slices.DeleteFunc(l.rules, func(r rule) bool { return paths.Within(v.Dir, r.path) })
	l.rules = append(l.rules, rule{path: v.Dir, access: writable, source: v.Path})
	for _, name := range gitview.Fixed() {
		l.rules = append(l.rules, rule{path: filepath.Join(v.Dir, name), source: filepath.Join(v.Path, name)})
	}
	for name, folder := range v.Borrowed {
		l.rules = append(l.rules, rule{path: filepath.Join(v.Dir, name), source: folder})
	}
}

// redirectGit puts a script named git first on PATH, for a level that cannot mount the view.
func (b *Box) redirectGit(l *layout) error {
	git := toolchain.User(l.env).Find("git")
	if git == "" {
		return nil
	}
	programs := filepath.Join(b.folder.path, "bin")
	l.rules.add(writable, l.git.Path)
	l.setenv("PATH=" + programs + string(filepath.ListSeparator) + l.getenv("PATH"))
	return l.git.WriteShim(programs, git)
}
