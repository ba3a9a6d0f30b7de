package sandbox

import (
	"fmt"
	"path"
	"strings"
)

// seatbeltBase allows what ordinary programs need. Services that would act for a command outside, such as launchd,
// Launch Services, Apple Events and the keychain, are left out. Java's launcher reads kern.grade_cputype in a way that
// counts as a write. The annexes of all Boxes are hidden, and a later line opens a Box's own.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm ipc-sysv-sem ipc-sysv-shm system-socket user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow file-read*)
(deny file-read-data (regex #"^/private/var/folders/[^/]+/[^/]+/[0CT]/` + annexPrefix + `"))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

// seatbeltKeychain lets an agent CLI read and renew the sign-in that it keeps there.
const seatbeltKeychain = `(allow mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.securityd.xpc"))
(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/C/mds(/|$)"))
`

// seatbeltSharedTemp keeps commands from setting a trap in /tmp for a program of the user's. They can make no link at its
// top, and cannot take the names of the system's folders or of those that end in a user's id, such as tmux-501.
const seatbeltSharedTemp = `(deny file-write-create (require-all (regex #"^/private/tmp/[^/]+$") (vnode-type SYMLINK)))
(deny file-write* (regex #"^/private/tmp/(com\.apple\.|[^/]+-%d[bc]?(/|$))"))
`

// seatbeltProfile returns the profile for sandbox-exec. Of the lines that match, Seatbelt follows the last, so parents come first.
func seatbeltProfile(l *layout, uid int, network string, sockets []string) string {
	var p strings.Builder
	p.WriteString(seatbeltBase)
	if l.keychain {
		p.WriteString(seatbeltKeychain)
	}
	line := func(format, path string) {
		fmt.Fprintf(&p, format+"\n", `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
	}
	for _, r := range l.rules {
		switch r.access {
		case writable:
			line("(allow file-read-data file-write* (subpath %s))", r.path)
			if r.shared {
				fmt.Fprintf(&p, seatbeltSharedTemp, uid)
			} else {
				line("(allow network-bind network-inbound network-outbound (subpath %s))", r.path)
			}
		case readOnly:
			line("(allow file-read-data (subpath %s))", r.path)
			line("(deny file-write* (subpath %s))", r.path)
		case noAccess:
			line("(deny file-read-data file-write* (subpath %s))", r.path)
		}
	}
	for _, dir := range pinnedFolders(l.rules) {
		line("(deny file-write-unlink (literal %s))", dir)
	}
	for _, socket := range sockets {
		line("(allow network-outbound (subpath %s))", socket)
	}
	if network == networkOn {
		p.WriteString(`(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
`)
	} else {
		p.WriteString(`(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`)
	}
	return p.String()
}

// pinnedFolders returns the writable folders above protected paths. Seatbelt goes by name, so renaming one would lift the protection.
func pinnedFolders(rs rules) (pinned []string) {
	seen := map[string]bool{}
	for _, r := range rs {
		if r.access == writable {
			continue
		}
		for dir := path.Dir(r.path); dir != "/" && !seen[dir] && rs.find(dir).access == writable; dir = path.Dir(dir) {
			seen[dir] = true
			pinned = append(pinned, dir)
		}
	}
	return pinned
}
