package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/egress"
)

// privateProxyPort lies above the ports that Linux hands out, and is no service's usual one.
const privateProxyPort = 61080

// noProxyHosts lists what clients must not ask the proxy for: the servers that tests start.
const noProxyHosts = "localhost,127.0.0.1,::1,0.0.0.0,.localhost"

func (b *Box) layOutNetwork(l *layout) error {
	c := b.confiner
	if c.settings.Network == networkOn {
		return nil
	}
	hosts := c.allowedHosts(b.area.Hosts)
	for _, h := range hosts {
		// Clients pass a proxy by for the loopback, so a registry there is reached like any other local service.
		if h.IsLoopback() && h.Port != 0 && !slices.Contains(l.ports, h.Port) {
			l.ports = append(l.ports, h.Port)
		}
	}
	b.gate = egress.New(hosts, c.user.Getenv)
	if c.level.isolates {
		l.proxyPort = privateProxyPort
		for slices.Contains(l.ports, l.proxyPort) {
			l.proxyPort++
		}
	} else {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("open a port for the proxy: %w", err)
		}
		l.proxyPort = listener.Addr().(*net.TCPAddr).Port
		go b.gate.Proxy(listener)
	}
	b.announceProxy(l)
	return nil
}

// Web returns a way to the hosts that commands may reach, for requests that tenon makes on a model's behalf.
func (c *Confiner) Web() http.RoundTripper {
	unconfined := c.Kind() == Off && c.settings.Network != networkOff
	allHosts := unconfined || c.settings.Network == networkOn
	return egress.NewClient(c.allowedHosts(nil), allHosts, c.user.Getenv)
}

func (c *Confiner) allowedHosts(more []string) (hosts []egress.Host) {
	given := slices.Concat(c.settings.AllowHosts, more)
	if c.settings.Network == networkPackages {
		given = slices.Concat(given, c.registries())
	}
	for _, text := range given {
		if h, ok := egress.ParseHost(text); ok {
			hosts = append(hosts, h)
		}
	}
	for _, port := range c.settings.AllowPorts {
		hosts = append(hosts, egress.Host{Name: "localhost", Port: port}, egress.Host{Name: "127.0.0.1", Port: port})
	}
	return hosts
}

// announceProxy sets the variables that send programs to the proxy, including those that outrank a proxy named in a
// package manager's own settings.
func (b *Box) announceProxy(l *layout) {
	port := strconv.Itoa(l.proxyPort)
	l.env = slices.DeleteFunc(l.env, func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToLower(entry), "=")
		return slices.Contains([]string{"all_proxy", "pip_proxy", "npm_config_proxy", "npm_config_https_proxy", "npm_config_noproxy"}, name)
	})
	for name := range strings.FieldsSeq("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY CARGO_HTTP_PROXY") {
		l.setenv(name + "=http://127.0.0.1:" + port)
	}
	l.setenv("NO_PROXY="+noProxyHosts, "no_proxy="+noProxyHosts, "npm_config_noproxy="+noProxyHosts)
	b.addJavaOptions(l, "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort="+port+" -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort="+port+
		" -Daether.connector.http.useSystemProperties=true")
}
