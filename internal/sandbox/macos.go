package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxSharedTempEntries keeps the profile, which has a line for each, within what Seatbelt compiles.
const maxSharedTempEntries = 400

// macHost has the folders of a Mac to which programs write whatever TMPDIR says. Seatbelt cannot mount others over them.
type macHost struct {
	// userFolders returns the user's temp, cache and data folders under /var/folders.
	userFolders func() []string
	// sharedTemp is /tmp, with its link resolved.
	sharedTemp string
	// sharedTempRules are worked out once for a Confiner, so that the checks of both trees meet the same /tmp.
	sharedTempRules func() rules
}

func newMacHost(userFolders func() []string, sharedTemp string) *macHost {
	m := &macHost{userFolders: userFolders, sharedTemp: resolve(sharedTemp)}
	m.sharedTempRules = sync.OnceValue(func() rules { return openForNewEntries(m.sharedTemp) })
	return m
}

// openForNewEntries lets commands write in a folder, except to what it holds now. With too much in it, it stays read-only.
func openForNewEntries(dir string) rules {
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > maxSharedTempEntries {
		return nil
	}
	rs := rules{{path: dir, access: writable, shared: true}}
	for _, entry := range entries {
		rs = append(rs, rule{path: filepath.Join(dir, entry.Name()), access: readOnly})
	}
	return rs
}

// layOut adds what only a sandbox on macOS needs.
func (m *macHost) layOut(b *Box, l *layout) error {
	if b.confiner.settings.Network != networkOn {
		// Java would reach 127.0.0.1 as ::ffff:127.0.0.1, which Seatbelt does not take for localhost.
		b.addJavaOptions(l, "-Djava.net.preferIPv4Stack=true")
	}
	userHasDecided := l.rules.find(m.sharedTemp).path != ""
	if !userHasDecided && !b.area.ReadOnly {
		l.rules = slices.Concat(m.sharedTempRules(), l.rules) // first, so that the rule for a workspace there wins
	}
	return m.addUserFolders(b, l)
}

// addUserFolders gives the Box a folder of its own in each of the user's. mktemp, xcrun and Foundation ask the system
// for those, and the system appends DIRHELPER_USER_DIR_SUFFIX to its answer.
func (m *macHost) addUserFolders(b *Box, l *layout) error {
	for _, parent := range m.userFolders() {
		annex, err := b.folder.addAnnex(parent)
		if err != nil {
			return err
		}
		l.rules.add(writable, annex)
		l.setenv("DIRHELPER_USER_DIR_SUFFIX=" + filepath.Base(annex))
	}
	return nil
}
