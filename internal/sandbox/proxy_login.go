package sandbox

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/egress"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// relayProxyLogins keeps a proxy that needs a login usable where commands have no gate to carry that login: with the
// network on, or the sandbox off. Each variable that lost its login gets the address of a relay that adds it.
func (b *Box) relayProxyLogins(l *layout) error {
	if b.gate != nil {
		return nil
	}
	relays := map[string]string{}
	for _, entry := range b.confiner.environ.withheld {
		name, proxy, _ := strings.Cut(entry, "=")
		rest, ok := secret.Remainder(name, proxy)
		if !ok || l.getenv(name) != rest || !secret.NamesProxy(name) {
			continue
		}
		if relays[proxy] == "" {
			relay, err := egress.NewRelay(proxy)
			if err != nil {
				return fmt.Errorf("open a port for the proxy in %s: %w", name, err)
			}
			b.release = append(b.release, relay)
			relays[proxy] = relay.Address
		}
		l.setenv(name + "=" + relays[proxy])
	}
	return nil
}
