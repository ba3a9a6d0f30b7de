package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// maxSecretFileSize bounds what is read of a secret file. No file of settings or keys is larger.
const maxSecretFileSize = 1 << 20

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
		if !slices.ContainsFunc([]string{"#", ";", "//", "key"}, func(prefix string) bool { return strings.HasPrefix(start, prefix) }) {
			public.WriteString(line)
		}
	}
	return public.String()
}

func readSecretFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretFileSize {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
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

// exposedSecrets masks the values of the secret files that commands may have read.
type exposedSecrets struct {
	mu     sync.Mutex
	read   map[string]stamp.Stamp
	masker secret.Masker
}

// Mask removes from a command's output the values of the secret files that the sandbox could not keep it from: all
// of them under Landlock, and elsewhere those that were replaced while it ran. A value stays masked once it is known.
func (b *Box) Mask(text string) string {
	kind := b.confiner.Kind()
	if kind == Off {
		return text
	}
	e := &b.exposed
	e.mu.Lock()
	for _, file := range b.secrets() {
		if kind == Landlock || file.isReplaced() {
			e.learn(file.path)
		}
	}
	masker := e.masker
	e.mu.Unlock()
	return masker.Mask(text)
}

// learn adds a file's values, unless it is as it was when they were last added.
func (e *exposedSecrets) learn(path string) {
	info, err := os.Stat(path)
	if err != nil || e.read[path] == stamp.Of(info) {
		return
	}
	if e.read == nil {
		e.read = map[string]stamp.Stamp{}
	}
	e.read[path] = stamp.Of(info)
	e.masker = e.masker.With(valuesIn(path)...)
}

// valuesIn returns what to mask of a secret file, whatever its format.
func valuesIn(path string) []string {
	text := strings.ReplaceAll(readSecretFile(path), "\r", "\n")
	public := PublicPart(path)
	noVariables := func(string) string { return "" }
	all, _ := dotenv.Parse(text, noVariables)
	if public != "" {
		all = nil
	}
	// Most values in Terraform's state are names from the project's code, which a mask would garble.
	isState := strings.Contains(filepath.Base(path), ".tfstate")
	// Such a file need not be well formed, so a line that fails must not stop the rest.
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimSpace(line)
		if strings.Contains(public, line) || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "-----") {
			continue
		}
		if isState && !mentions(line, "pass", "secret", "token", "key", "://") {
			continue
		}
		variables, err := dotenv.Parse(line, noVariables)
		if err != nil || len(variables) == 0 || variables[0].Value == "" || variables[0].Value == "=" {
			variables = []dotenv.Variable{settingIn(line)}
		}
		all = append(all, variables...)
	}
	return dotenv.Secrets(all)
}

// settingIn reads a line of JSON, YAML, INI or HCL. A line with no name, such as one of a key, is all value.
func settingIn(line string) dotenv.Variable {
	const decoration = " \t\"',"
	for _, separator := range []string{`":`, ": ", "="} {
		name, value, found := strings.Cut(line, separator)
		if value = strings.Trim(value, decoration); found && strings.Trim(value, "=") != "" {
			return dotenv.Variable{Name: name, Value: value}
		}
	}
	if isHeading := strings.HasSuffix(line, ":") || strings.HasPrefix(line, "["); isHeading {
		return dotenv.Variable{}
	}
	name, isEmptyVariable := strings.CutSuffix(line, "=")
	if isEmptyVariable && name == strings.ToUpper(name) {
		return dotenv.Variable{}
	}
	return dotenv.Variable{Value: strings.Trim(line, decoration)}
}
