//go:build linux || darwin

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// fakeMac lays sandboxes out as on macOS, in made-up folders. Nothing enforces them.
type fakeMac struct {
	*host
	confiner *Confiner
}

func newFakeMac(t *testing.T, prepare func(*host)) fakeMac {
	h := newHost(t, Off)
	h.env = []string{"HOME=" + h.path("home"), "TMPDIR=" + h.path("tmp")}
	for _, name := range []string{"tmp/notes.txt", "tmp/build/out", "folders/T/theirs", "folders/C/theirs"} {
		h.write(name, "")
	}
	if prepare != nil {
		prepare(h)
	}
	hide := h.settings.Hide
	h.settings.Hide = nil // Plan refuses it with the sandbox off
	c := h.plan()
	c.settings.Hide = hide
	mac := newMacHost(func() []string { return []string{h.path("folders/T"), h.path("folders/C")} }, h.path("tmp"))
	c.level = level{kind: Seatbelt, layOut: mac.layOut, confine: func(*Box, *layout, *proc.Setup) error { return nil }}
	return fakeMac{h, c}
}

func (m fakeMac) start() (*Box, *layout) {
	box, err := m.confiner.Open(m.area)
	must(m, err)
	m.Cleanup(func() { must(m, box.Close()) })
	_, err = box.prepare()
	must(m, err)
	return box, box.started.Load()
}

// describe returns the variables that matter here and the profile, with the names that a Mac would have.
func (m fakeMac) describe(box *Box, l *layout) string {
	var text strings.Builder
	for _, name := range []string{"DIRHELPER_USER_DIR_SUFFIX", "JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "GRADLE_OPTS"} {
		fmt.Fprintf(&text, "; %s=%s\n", name, l.getenv(name))
	}
	// The machine that runs the test adds rules of its own.
	own := &layout{rules: slices.DeleteFunc(slices.Clone(l.rules), func(r rule) bool { return !strings.HasPrefix(r.path, m.top) })}
	profile := seatbeltProfile(own, 501, m.confiner.settings.Network, nil)
	text.WriteString(strings.TrimPrefix(profile, seatbeltBase))
	return strings.NewReplacer(
		filepath.Dir(box.Folder()), "/private/tmp/tenon-501", m.path("tmp"), "/private/tmp", m.path("folders"), "/private/var/folders/ab/cd",
		m.top, "/Users/me", filepath.Base(box.Folder()), "BOX", "Port="+strconv.Itoa(l.proxyPort), "Port=PROXY",
	).Replace(text.String())
}

func TestSeatbeltProfileAndVariablesOfAJavaProject(t *testing.T) {
	m := newFakeMac(t, func(h *host) { h.write("work/pom.xml", "") })
	if len(m.path("tmp")) > maxTempBase {
		t.Skip("the Box's folder would lie outside the made-up machine")
	}
	matchGolden(t, "testdata/java.sb", m.describe(m.start()))
}

func TestJavaKeepsIPv6OnAMacWithAnOpenNetwork(t *testing.T) {
	_, l := newFakeMac(t, func(h *host) { h.settings.Network = networkOn }).start()
	if options := l.getenv("GRADLE_OPTS"); strings.Contains(options, "IPv4") || options == "" {
		t.Errorf("GRADLE_OPTS is %q", options)
	}
}

func TestWhatIsWritableInAMacsTempFolders(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*host)
		want    map[string]access
	}{
		"new names only": {nil, map[string]access{
			"tmp/new": writable, "tmp/notes.txt": readOnly, "tmp/build/new": readOnly, "folders/T/new": readOnly, "folders/T/theirs": readOnly,
		}},
		"a workspace there": {func(h *host) { h.area.Root = h.path("tmp/build") }, map[string]access{"tmp/build/out": writable, "tmp/notes.txt": readOnly}},
		"a read-only area":  {func(h *host) { h.area.ReadOnly = true }, map[string]access{"tmp/new": readOnly}},
		"opened by the user": {
			func(h *host) { h.settings.AllowWrite = []string{h.path("tmp")} }, map[string]access{"tmp/notes.txt": writable},
		},
		"a file hidden by the user": {
			func(h *host) { h.settings.Hide = []string{h.path("tmp/notes.txt")} }, map[string]access{"tmp/notes.txt": noAccess, "tmp/new": writable},
		},
		"too many files to protect": {func(h *host) {
			for i := range maxSharedTempEntries {
				h.write("tmp/"+strconv.Itoa(i), "")
			}
		}, map[string]access{"tmp/new": readOnly, "tmp/notes.txt": readOnly}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newFakeMac(t, c.prepare)
			_, l := m.start()
			for path, want := range c.want {
				if got := l.rules.find(m.path(path)).access; got != want {
					t.Errorf("%s has access %d, want %d", path, got, want)
				}
			}
		})
	}
}

func TestWhatOneCheckLeavesInAMacsTmpDoesNotFailTheNext(t *testing.T) {
	m := newFakeMac(t, nil)
	m.start()
	m.write("tmp/fixture", "")
	if _, l := m.start(); l.rules.find(m.path("tmp/fixture")).access != writable {
		t.Error("the second Box cannot write what the first one made")
	}
}

func TestABoxsFoldersOnAMacGoWithIt(t *testing.T) {
	for name, end := range map[string]func(*Box) error{
		"closed": (*Box).Close,
		"swept after a kill": func(b *Box) error {
			err := b.folder.lock.Unlock()
			for err == nil && lookup.Exists(b.Folder()) { // the sweep that Open began may have it in hand
				sweep(filepath.Dir(b.Folder()))
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newFakeMac(t, nil)
			box, l := m.start()
			made := m.path("folders/T/" + l.getenv("DIRHELPER_USER_DIR_SUFFIX") + "/tmp.abc")
			if l.rules.find(made).access != writable {
				t.Fatalf("mktemp cannot make %s", made)
			}
			must(t, os.WriteFile(made, nil, 0o600))

			must(t, end(box))

			left, err := filepath.Glob(m.path("folders/*/*"))
			must(t, err)
			if want := []string{m.path("folders/C/theirs"), m.path("folders/T/theirs")}; !slices.Equal(left, want) {
				t.Errorf("left %q, want %q", left, want)
			}
		})
	}
}
