package sandbox

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/files/paths"
)

// ErrUnenforceable means that a limit which the user asked for would not bind commands.
var ErrUnenforceable = errors.New("cannot be enforced")

// closesNetwork reports whether commands reach only their own listeners, the proxy and the allowed ports.
func (c *Confiner) closesNetwork() bool {
	if c.settings.Network == networkOn {
		return false
	}
	return c.level.isolates || (c.Kind() == Landlock && c.seccompErr == nil)
}

// checkLimits refuses a limit that the user asked for and the level cannot enforce. A default is left to Gaps.
func (c *Confiner) checkLimits() error {
	s := c.settings
	limitsNetwork := s.NetworkGiven && s.Network != networkOn
	switch {
	case s.Off && limitsNetwork:
		return fmt.Errorf("--network %s %w with the sandbox off. Turn the sandbox on, or pass --network on", s.Network, ErrUnenforceable)
	case s.Off && len(s.Hide) > 0:
		return fmt.Errorf("--hide %s %w with the sandbox off. Turn the sandbox on, or take the path out of hide", s.Hide[0], ErrUnenforceable)
	case limitsNetwork && c.seccompErr != nil:
		return fmt.Errorf("--network %s %w: the sandbox is Landlock alone, and seccomp cannot close the network here (%w). "+
			"Allow user namespaces, or pass --network on", s.Network, ErrUnenforceable, c.seccompErr)
	}
	return nil
}

// checkHiding refuses a path of the setting hide that commands could read. Landlock makes no exception inside a folder
// that it opens.
func (b *Box) checkHiding() error {
	c := b.confiner
	if c.Kind() != Landlock || len(c.settings.Hide) == 0 {
		return nil
	}
	rs := slices.Clone(b.visible())
	rs.add(writable, c.caches()...)
	rs.add(writable, "/dev/shm")
	rs = rs.inOrder()
	for _, hidden := range b.visible() {
		if hidden.why != whyHideSetting || !hasContent(hidden.path) {
			continue
		}
		if at := slices.IndexFunc(rs, func(r rule) bool { return r.access == writable && paths.Within(r.path, hidden.path) }); at >= 0 {
			return fmt.Errorf("--hide %s %w: the sandbox is Landlock alone, which hides nothing inside the writable folder %s. "+
				"Move it out of that folder, add --worktree, allow user namespaces, or take the path out of hide", hidden.path, ErrUnenforceable, rs[at].path)
		}
	}
	return nil
}
