package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/loopback"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// The versions of Landlock that brought what is used here.
const (
	// Before abiRename, any ruleset stops files from being moved between folders, which no build survives.
	abiRename   = 2
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

const (
	writeRights = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// fileRights are the ones that a rule may give on what is not a folder.
	fileRights = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSResolveUnix
)

func landlockABI() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil || version < abiRename {
		return 0
	}
	return version
}

func probeLandlock(c *Confiner) error {
	if c.landlockABI == 0 {
		return errors.New("the kernel does not offer it")
	}
	if _, err := os.Stat("/proc/self/exe"); err != nil {
		return err
	}
	if c.settings.Network != networkOn {
		c.seccompErr = probeSeccomp()
	}
	return nil
}

// landlockNetworkGaps names what seccomp and this version of Landlock leave open of the network and of Unix sockets.
func landlockNetworkGaps(c *Confiner) (gaps []string) {
	closesUnixSockets := c.landlockABI >= abiSockets
	if c.closesNetwork() {
		gain := "reach the network and the host's ports"
		if loopback.FiltersTCP() {
			gain = "send UDP datagrams"
		}
		if !closesUnixSockets {
			gain += ", and use Unix sockets outside, such as Docker's"
		}
		return []string{"A program that is written to evade the check of addresses can " + gain + "."}
	}
	if c.seccompErr != nil {
		gaps = append(gaps, "The network and the host's ports are open to a program that ignores the proxy variables, since seccomp cannot close them here ("+c.seccompErr.Error()+").")
	}
	if !closesUnixSockets {
		gaps = append(gaps, "Unix sockets outside, such as Docker's, can be reached.")
	}
	return gaps
}

func landlockGaps(c *Confiner) []string {
	gaps := append(landlockNetworkGaps(c),
		"Commands can read the workspace's .env and key files, and write into its .git other than through git.",
		"Commands can change the modes and times of files outside the workspace, and share /dev/shm with the host.")
	for _, dir := range c.settings.AllowWrite {
		dir = resolve(dir)
		if slices.ContainsFunc(c.hidden(), func(r rule) bool { return paths.Within(dir, r.path) }) {
			gaps = append(gaps, "Nothing under "+dir+" is hidden, since it is writable.")
		}
	}
	if c.landlockABI < abiScopes {
		gaps = append(gaps, "Commands can signal the user's other processes.")
	}
	if c.landlockABI < abiTruncate {
		gaps = append(gaps, "Commands can truncate files outside the workspace.")
	}
	return gaps
}

func confineByLandlock(b *Box, l *layout, setup *proc.Setup) error {
	setup.Jail = &proc.Jail{}
	if err := b.addLandlock(l, setup.Jail); err != nil {
		return err
	}
	if b.confiner.closesNetwork() {
		b.addSeccomp(l, setup.Jail)
	}
	return nil
}

// ruleset gathers Landlock rules, and keeps the first error.
type ruleset struct {
	fd      int
	handled uint64
	err     error
}

func handledRights(abi int, handlesReads bool) uint64 {
	rights := uint64(writeRights | ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	if handlesReads {
		rights |= ll.AccessFSReadFile
	}
	if abi < abiTruncate {
		rights &^= ll.AccessFSTruncate
	}
	if abi >= abiSockets {
		rights |= ll.AccessFSResolveUnix
	}
	return rights
}

func newRuleset(abi int, handlesReads bool) (*ruleset, error) {
	attr := ll.RulesetAttr{HandledAccessFS: handledRights(abi, handlesReads)}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	return &ruleset{fd: fd, handled: attr.HandledAccessFS}, err
}

// permit grants rights at and below a path. It passes over one that cannot be opened, which commands could not use
// either.
func (s *ruleset) permit(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rights &= s.handled
	if rights == 0 {
		return
	}
	if err := ll.LandlockAddPathBeneathRule(s.fd, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0); err != nil && s.err == nil {
		s.err = fmt.Errorf("add a Landlock rule for %s: %w", path, err)
	}
}

// addLandlock adds the jail's last steps, which drop capabilities and apply Landlock. Where there are mounts, Landlock
// closes what a read-only mount leaves open: pipes and sockets.
func (b *Box) addLandlock(l *layout, jail *proc.Jail) error {
	c := b.confiner
	jail.Steps = append(jail.Steps, dropCapabilities())
	if c.landlockABI == 0 {
		return nil
	}
	var sockets []string
	for _, socket := range c.settings.AllowSockets {
		sockets = append(sockets, resolve(socket))
	}
	if c.level.isolates {
		// The mounts are made anew for each process, and so is the ruleset: a Box at rest then holds no descriptor for it.
		rights := writeRights & handledRights(c.landlockABI, false)
		for _, path := range append(l.rules.overlays(), "/dev", "/proc") {
			jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.Permit, Path: path, Flags: rights})
		}
		jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.Enforce})
		jail.Ruleset = func() (*os.File, error) { return c.rulesetFor(l.rules, sockets) }
		return nil
	}
	// With no mounts, commands could put something else at a path, so the ruleset is made before the first one runs.
	first, err := c.rulesetFor(l.rules, sockets)
	if err != nil {
		return err
	}
	b.release = append(b.release, first)
	jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.Enforce})
	jail.Ruleset = func() (*os.File, error) {
		fd, err := unix.FcntlInt(first.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), "ruleset"), err
	}
	return nil
}

func (c *Confiner) rulesetFor(rs rules, sockets []string) (*os.File, error) {
	s, err := newRuleset(c.landlockABI, !c.level.isolates)
	if err != nil {
		return nil, fmt.Errorf("make a Landlock ruleset: %w", err)
	}
	for _, r := range rs {
		switch {
		case r.access != writable, r.overlaid:
		case r.source != "":
			s.permit(r.source, writeRights)
		default:
			s.permit(r.path, writeRights|ll.AccessFSReadFile)
		}
	}
	for _, socket := range sockets {
		s.permit(socket, ll.AccessFSResolveUnix)
	}
	if !c.level.isolates {
		s.permitHost(rs)
	}
	file := os.NewFile(uintptr(s.fd), "ruleset")
	if s.err != nil {
		return nil, errors.Join(s.err, file.Close())
	}
	return file, nil
}

// permitHost gives the reading and the devices that mounts would have given.
func (s *ruleset) permitHost(rs rules) {
	for _, device := range append(harmlessDevices(), "/dev/ptmx", "/dev/pts") {
		s.permit(device, ll.AccessFSReadFile|ll.AccessFSWriteFile|ll.AccessFSTruncate)
	}
	s.permit(resolve("/dev/shm"), writeRights|ll.AccessFSReadFile)
	hidden := []string{"/dev"}
	for _, r := range rs {
		if r.access == noAccess {
			hidden = append(hidden, r.path)
		}
	}
	s.permitReadingAround("/", hidden)
	for _, r := range rs {
		if r.access == readOnly {
			s.permitReadingAround(r.path, slices.DeleteFunc(slices.Clone(hidden), func(h string) bool { return !paths.Within(r.path, h) }))
		}
	}
}

// permitReadingAround makes all under path readable but for the hidden paths. Landlock
// cannot make exceptions, so this names the other entries of each folder on the way to them.
func (s *ruleset) permitReadingAround(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return paths.Within(path, h) }) {
		s.permit(path, ll.AccessFSReadFile)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			s.permitReadingAround(filepath.Join(path, entry.Name()), hidden)
		}
	}
}
