package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// secretFile is an ignored file that holds credentials, as it was when the Box first needed it.
type secretFile struct {
	path         string
	info, folder fs.FileInfo
}

func (b *Box) findSecrets() (found []secretFile) {
	if b.area.Secret == nil {
		return nil
	}
	for _, path := range b.area.Secret() {
		if b.confiner.allowsReading(resolve(path)) {
			continue
		}
		found = appendSecretFile(found, path)
		if inCopy, ok := b.area.inCopy(path); ok {
			found = appendSecretFile(found, inCopy)
		}
	}
	return found
}

func appendSecretFile(found []secretFile, path string) []secretFile {
	path = resolve(path)
	info, err := os.Stat(path)
	folder, folderErr := os.Stat(filepath.Dir(path))
	// A folder that is named like an env file is a virtual environment.
	if err != nil || folderErr != nil || !info.Mode().IsRegular() {
		return found
	}
	return append(found, secretFile{path, info, folder})
}

// secretRules hides the secret files, also where only a Mount brings them into a copy.
func (b *Box) secretRules() (hidden rules) {
	mounts := b.area.mountRules()
	for _, file := range b.secrets() {
		if b.confiner.Hides(file.path) {
			continue // it is hidden whole, with no public part
		}
		hidden = append(hidden, rule{path: file.path, access: noAccess, why: whySecret})
		if inCopy, ok := b.area.inCopy(file.path); ok && mounts.find(inCopy).overlaid {
			hidden = append(hidden, rule{path: inCopy, access: noAccess, why: whySecret, original: file.path})
		}
	}
	return hidden
}

// addSecretPlaceholders shows a file with no secret in the place of each hidden one. Anything but a readable,
// regular file would break the programs that come across it, such as pytest as it collects and dotenv loaders.
func (b *Box) addSecretPlaceholders(l *layout) error {
	for i, r := range l.rules {
		if r.why != whySecret || !b.confiner.level.isolates {
			continue
		}
		text := "# " + strings.ReplaceAll(r.denial(), "\n", " ") + "\n" + PublicPart(cmp.Or(r.original, r.path))
		placeholder := filepath.Join(b.folder.path, strconv.Itoa(i)+".env")
		if err := os.WriteFile(placeholder, []byte(text), 0o644); err != nil {
			return err
		}
		l.rules[i].access = readOnly
		l.rules[i].source = placeholder
	}
	return nil
}

// PublicPart returns what commands may read of a secret file: a package manager's settings without their logins,
// and nothing of any other.
func PublicPart(path string) string {
	if filepath.Base(path) != ".npmrc" {
		return ""
	}
	var public strings.Builder
	for line := range strings.Lines(toolchain.WithoutCredentials(readSecretFile(path))) {
		// A comment may be an old login, and a line for one registry alone is a part of its login.
		start := strings.TrimSpace(line)
		isLogin := slices.ContainsFunc([]string{"#", ";", "//", "key"}, func(prefix string) bool { return strings.HasPrefix(start, prefix) })
		// The name may be that of a scope, such as @auth:registry, so only the value counts.
		if _, value, _ := strings.Cut(start, "="); !isLogin && !secret.InVariable("", value) {
			public.WriteString(line)
		}
	}
	return public.String()
}

// readSecretFile returns as much of a file's text as an env file may have, and "" for a pipe or a device.
func readSecretFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := dotenv.ReadText(path)
	return text
}

// isReplaced reports whether another file has taken this one's name, as when an editor saves by renaming.
func (f secretFile) isReplaced() bool {
	info, err := os.Stat(f.path)
	return err == nil && !os.SameFile(info, f.info)
}

func (f secretFile) isInPlace() bool {
	folder, err := os.Stat(filepath.Dir(f.path))
	return err == nil && os.SameFile(folder, f.folder)
}

// CoverReplaced is for before a command. The kernel drops a mount whose file is replaced. Under namespaces the
// sandbox's own process mounts it again; bubblewrap leaves it no right to, so the sandbox starts anew if it is idle.
func (b *Box) CoverReplaced() {
	if b.confiner.Kind() != Bubblewrap || !slices.ContainsFunc(b.secrets(), secretFile.isReplaced) {
		return
	}
	b.Shell.Rest(func() bool {
		return !slices.ContainsFunc(b.secrets(), func(file secretFile) bool { return !file.isInPlace() })
	})
}

// isNamedEnv reports whether a secret file is named like one of variables.
func isNamedEnv(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), ".env")
}
