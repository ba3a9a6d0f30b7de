package workspace

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/git"
)

// IgnoredSecretFiles returns the sorted absolute paths of the ignored files that hold credentials, at any depth.
// It does not look into installed packages and caches, and in build output it counts only env files.
func (w *Workspace) IgnoredSecretFiles(ctx context.Context) []string {
	u, _ := w.scanner.uncovered(ctx) // if Root cannot be listed there are none
	found := slices.Concat(w.IgnoredEnvFiles(ctx), w.SecretFilesIn(ctx, slices.Concat(u.ignored, u.kept)))
	slices.Sort(found)
	return slices.Compact(found)
}

// UntrackedEnvFiles returns the absolute paths of the files .env and .env.local, in Root and in Dir, that git does not
// track. An untracked file of another name may be a new fixture.
func (w *Workspace) UntrackedEnvFiles(ctx context.Context) (found []string) {
	for _, dir := range slices.Compact([]string{w.Root, w.Dir}) {
		for _, name := range []string{".env", ".env.local"} {
			file := filepath.Join(dir, name)
			if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
				continue
			}
			// Outside a repository git fails, and lists nothing.
			if tracked, _ := (git.Runner{Dir: dir}).Output(ctx, "ls-files", "--", name); tracked == "" {
				found = append(found, file)
			}
		}
	}
	return found
}

// SecretFilesIn is IgnoredSecretFiles for the given files and folders ("dir/"), which are from Root.
func (w *Workspace) SecretFilesIn(ctx context.Context, names []string) []string {
	search := secretSearch{root: w.Root, leftOut: w.scanner.leftOut}
	for _, name := range names {
		search.visit(name, search.kindAbove(name))
	}
	return append(search.found, w.filesWithTokens(ctx, names)...)
}

type secretSearch struct {
	root string
	// leftOut is the folder path of tenon's state, if that lies inside.
	leftOut string
	found   []string
}

// kindAbove says what the folders above a path are for. A folder of packages may be only partly ignored.
func (s *secretSearch) kindAbove(name string) install.Kind {
	if !isFolderPath(name) && !IsSecretFile(name) {
		return install.Plain // it makes no difference
	}
	if s.inPackages(name) {
		return install.Packages
	}
	return install.Plain
}

func (s *secretSearch) inPackages(name string) bool {
	for dir := path.Dir(strings.TrimSuffix(name, "/")); dir != "."; dir = path.Dir(dir) {
		if s.kindOf(dir) == install.Packages {
			return true
		}
	}
	return false
}

func (s *secretSearch) kindOf(dir string) install.Kind {
	if path.Base(dir) == "site-packages" {
		return install.Packages
	}
	return ecosystem.KindOf(os.DirFS(s.root), dir)
}

// visit searches a file or a folder, which lies in a folder of the given kind.
func (s *secretSearch) visit(name string, in install.Kind) {
	if in == install.Packages || in == install.Cache {
		return
	}
	if !isFolderPath(name) {
		file := onDisk(s.root, name)
		if IsEnvFile(path.Base(name)) || in == install.Plain && IsSecretFile(name) && !IsPublic(file) {
			s.found = append(s.found, file)
		}
		return
	}
	if name == s.leftOut || isDotGit(path.Base(name)) {
		return
	}
	if kind := s.kindOf(strings.TrimSuffix(name, "/")); kind != install.Plain {
		in = kind
	}
	entries, _ := os.ReadDir(onDisk(s.root, name)) // commands cannot list it either
	for _, entry := range entries {
		if entry.IsDir() {
			s.visit(name+entry.Name()+"/", in)
		} else if isRecordable(entry.Type()) {
			s.visit(name+entry.Name(), in)
		}
	}
}

// IsPublic reports whether a file that is named like a secret is evidently none: certificates or public keys without a
// private one, or a program such as docker-credential-pass, which a build must be able to replace.
func IsPublic(file string) bool {
	const largestBundle = 1 << 20
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, largestBundle))
	text := string(start)
	programMarks := []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
	if slices.ContainsFunc(programMarks, func(mark string) bool { return strings.HasPrefix(text, mark) }) {
		return true
	}
	// A file of settings may hold a certificate beside its passwords.
	isBundle := slices.Contains([]string{".pem", ".key"}, strings.ToLower(path.Ext(file)))
	return isBundle && len(text) < largestBundle && hasOnlyPublicBlocks(text)
}

// hasOnlyPublicBlocks reports whether a text has PEM blocks, and each is a certificate or a public key.
func hasOnlyPublicBlocks(text string) bool {
	blocks := strings.Split(text, "-----BEGIN ")[1:]
	return len(blocks) > 0 && !slices.ContainsFunc(blocks, func(block string) bool {
		label, _, _ := strings.Cut(block, "-----")
		return !strings.Contains(label, "CERTIFICATE") && !strings.Contains(label, "PUBLIC KEY")
	})
}
