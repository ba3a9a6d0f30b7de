package egress

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Host is a destination that commands may reach. A Name of "*.NAME" covers what lies under NAME; Port 0 covers every port.
type Host struct {
	Name string
	Port int
}

// ParseHost reads NAME, NAME:PORT or an http or https URL.
func ParseHost(text string) (Host, bool) {
	if !strings.Contains(text, "://") {
		name, portText, err := net.SplitHostPort(text)
		if err != nil {
			return Host{Name: canonical(text)}, text != ""
		}
		port, err := strconv.ParseUint(portText, 10, 16)
		return Host{canonical(name), int(port)}, err == nil && name != "" && port != 0
	}
	u, err := url.Parse(text)
	if err != nil || !isWeb(u) {
		return Host{}, false
	}
	return ParseHost(addressOf(u))
}

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// addressOf returns a URL's HOST:PORT, with its scheme's usual port if it names none.
func addressOf(u *url.URL) string {
	port := u.Port()
	if port == "" && u.Scheme == "https" {
		port = "443"
	} else if port == "" {
		port = "80"
	}
	return net.JoinHostPort(u.Hostname(), port)
}

func canonical(name string) string { return strings.ToLower(strings.Trim(name, "[].")) }

// IsLoopback reports whether the name means this machine.
func (h Host) IsLoopback() bool {
	address, _ := netip.ParseAddr(h.Name)
	return h.Name == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

func (h Host) covers(asked Host) bool {
	if h.Port != 0 && h.Port != asked.Port {
		return false
	}
	if domain, isPattern := strings.CutPrefix(h.Name, "*."); isPattern {
		return strings.HasSuffix(asked.Name, "."+domain)
	}
	return h.Name == asked.Name
}

// Denial is the sentence that says how to allow the host.
func (h Host) Denial() string {
	if h.IsLoopback() {
		port := strconv.Itoa(h.Port)
		return "The sandbox keeps commands from the host's port " + port + "; the user can allow it with --allow-port " + port + "."
	}
	return "The sandbox keeps commands from " + h.Name + "; the user can allow it with --allow-host " + h.Name + "."
}
