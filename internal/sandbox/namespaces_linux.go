package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

const noSuidNoDevices = unix.MS_NOSUID | unix.MS_NODEV

// harmlessDevices lists the only devices that commands get. Root could otherwise read and write the disk itself.
func harmlessDevices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}

func namespaceJail(rs rules, privateNetwork bool) (*proc.Jail, error) {
	jail := &proc.Jail{Namespaces: idMappings()}
	jail.Namespaces.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if rs.find("/").access != writable {
		jail.Steps = []reaper.Step{{Op: reaper.Seal, Path: "/", Flags: unix.AT_RECURSIVE}}
	}
	jail.Steps = slices.Concat(jail.Steps, systemMounts(), ruleMounts(rs))
	if privateNetwork {
		jail.Namespaces.Cloneflags |= unix.CLONE_NEWNET
		jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.RaiseLoopback})
	}
	return jail, nil
}

// idMappings returns the id maps of the user namespace, which keep ids as they are: all of them for a root that may map
// them, else the user's own.
func idMappings() syscall.SysProcAttr {
	uid := os.Geteuid()
	gid := os.Getegid()
	if uid == 0 && mayMapAllIDs() {
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		return syscall.SysProcAttr{
			UidMappings: knownIDs("/proc/self/uid_map"), GidMappings: knownIDs("/proc/self/gid_map"),
			GidMappingsEnableSetgroups: strings.HasPrefix(string(setgroups), "allow"),
		}
	}
	return syscall.SysProcAttr{
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		// Without these, a user other than root would lose the namespace's capabilities on executing the reaper.
		// An overlay works in a folder of mode 0, with the rights of whoever mounted it. Commands get none of them.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP},
	}
}

func mayMapAllIDs() bool {
	const needed = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var sets [2]unix.CapUserData
	return unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) == nil && sets[0].Effective&needed == needed
}

func knownIDs(file string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

func systemMounts() []reaper.Step {
	procFlags := uint64(noSuidNoDevices | unix.MS_NOEXEC)
	if os.Geteuid() == 0 {
		procFlags |= unix.MS_RDONLY // the kernel's settings ask only for that uid, not for a capability
	}
	steps := []reaper.Step{
		{Op: reaper.Mount, Source: "proc", Path: "/proc", Flags: procFlags},
		{Op: reaper.Mount, Source: "tmpfs", Path: "/dev", Flags: noSuidNoDevices, Data: "mode=755"},
		{Op: reaper.Mount, Source: "tmpfs", Path: "/dev/shm", Flags: noSuidNoDevices, Data: "mode=1777"},
		{Op: reaper.Mount, Source: "devpts", Path: "/dev/pts", Flags: unix.MS_NOSUID | unix.MS_NOEXEC, Data: "newinstance,ptmxmode=666,mode=620"},
		{Op: reaper.Symlink, Source: "pts/ptmx", Path: "/dev/ptmx"},
		{Op: reaper.Symlink, Source: "/proc/self/fd", Path: "/dev/fd"},
	}
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		steps = append(steps, reaper.Step{Op: reaper.Symlink, Source: fmt.Sprint("/proc/self/fd/", fd), Path: "/dev/" + name})
	}
	for _, device := range harmlessDevices() {
		if lookup.Exists(device) {
			// A read-only mount still lets a device be written, but not its mode be changed.
			steps = append(steps, reaper.Step{Op: reaper.Bind, Source: device, Path: device, Flags: unix.MOUNT_ATTR_RDONLY})
		}
	}
	return steps
}

func ruleMounts(rs rules) []reaper.Step {
	var steps, seals []reaper.Step
	for _, r := range rs {
		step := reaper.Step{Op: reaper.Bind, Source: cmp.Or(r.source, r.path), Path: r.path}
		switch {
		case r.overlaid:
			step.Op = reaper.Overlay
			step.Data = r.writes
			step.Optional = r.lasting
			if r.access == readOnly {
				step.Flags = unix.MOUNT_ATTR_RDONLY
			}
		case r.access == readOnly:
			step.Flags = unix.MOUNT_ATTR_RDONLY
			step.Optional = r.why == whySecret
		case r.access == noAccess && isDir(r.path):
			// It stays writable until the mount points of what shows through it are made.
			step = reaper.Step{Op: reaper.Mount, Source: "tmpfs", Path: r.path, Flags: noSuidNoDevices, Data: "mode=755"}
			seals = append(seals, reaper.Step{Op: reaper.Seal, Path: r.path})
		case r.access == noAccess:
			// A device on a mount that allows none is denied even to root.
			step.Source = os.DevNull
			step.Flags = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV
			step.Optional = true
		}
		steps = append(steps, step)
	}
	return append(steps, seals...)
}
