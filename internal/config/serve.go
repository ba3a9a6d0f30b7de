package config

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// Serve has the settings that only a server has a use for.
type Serve struct {
	Addr string
	// Hosts are the names, beside localhost and addresses, by which it may be reached.
	Hosts           []string
	TLSCert, TLSKey string
	// MaxRuns work at once, and at most MaxQueued wait for a place.
	MaxRuns, MaxQueued int
	// Rate is in requests a second.
	Rate int
	// Drain is how long the runs under way may go on after a signal to stop.
	Drain   time.Duration
	Webhook string
	// Offer lists more blueprints that a request may name.
	Offer []string
	Role  Role
}

func serveOptions() []Option {
	return append([]Option{
		bind(Option{Key: "addr", Default: "127.0.0.1:8366", Usage: "`address` to listen on; port 0 takes a free one"},
			func(s *Settings) *string { return &s.Serve.Addr }, parseAddr, noChange),
		bindList(Option{Key: "server_name", Usage: "host `name` by which the server is reached, beside localhost and addresses"},
			func(s *Settings) *[]string { return &s.Serve.Hosts }, byWord, parseServerName, never),
		bind(Option{Key: "tls_cert", Path: true, Usage: "serve TLS with the certificate in this PEM `file`"},
			func(s *Settings) *string { return &s.Serve.TLSCert }, parseOptionalPath, noChange),
		bind(Option{Key: "tls_key", Path: true, Usage: "PEM `file` of that certificate's key"},
			func(s *Settings) *string { return &s.Serve.TLSKey }, parseOptionalPath, noChange),
		bind(Option{Key: "max_runs", Default: "8", Usage: "`number` of runs that work at once; the rest queue"},
			func(s *Settings) *int { return &s.Serve.MaxRuns }, parseCount[int], lower),
		bind(Option{Key: "max_queued", Default: "1000", Usage: "`number` of runs that may wait for a place"},
			func(s *Settings) *int { return &s.Serve.MaxQueued }, parseCount[int], lower),
		bind(Option{Key: "max_rate", Default: "200", Usage: "most `requests` a second"},
			func(s *Settings) *int { return &s.Serve.Rate }, parseCount[int], noChange),
		bind(Option{Key: "drain", Default: "10s", Usage: "`time` for which runs go on after SIGTERM, before they are kept for the next start"},
			func(s *Settings) *time.Duration { return &s.Serve.Drain }, parseDuration, noChange),
		bind(Option{Key: "webhook", Usage: "`URL` to tell when a run ends or needs someone; TENON_WEBHOOK_SECRET signs it"},
			func(s *Settings) *string { return &s.Serve.Webhook }, parseBaseURL, noChange),
		bindList(Option{Key: "offer", Usage: "`blueprint`, by name or file, that requests may choose too"},
			func(s *Settings) *[]string { return &s.Serve.Offer }, byLine, parseBlueprint, never),
	}, roleOptions()...)
}

func noChange[T any](_, _ T) bool { return false }

// parseAddr reads an address to listen on. A port alone is one on loopback.
func parseAddr(text string) (string, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text = "127.0.0.1:" + text
	}
	_, port, err := net.SplitHostPort(text)
	_, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil {
		return "", fmt.Errorf(`%q is not an address to listen on; write HOST:PORT, such as "127.0.0.1:8366", or ":8366" for every interface`, text)
	}
	return text, nil
}

func parseServerName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSuffix(text, "."))
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return "", fmt.Errorf(`%q is not a host's name; write one such as "tenon.example.com", with no scheme or port`, text)
	}
	return name, nil
}
