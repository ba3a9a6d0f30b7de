package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Cluster has the settings that join machines.
type Cluster struct {
	// Store is the address of a journal in PostgreSQL, and may contain a password.
	Store     string
	Temporal  string
	TaskQueue string
	// Heartbeat is the silence after which a worker's work goes to another.
	Heartbeat time.Duration
}

// StoreKey is the one setting of the group that every command has a use for.
const StoreKey = "store"

func clusterOptions() []Option {
	return []Option{
		bind(Option{Key: StoreKey, Usage: "keep the journal in PostgreSQL, at this postgres:// `URL`", protects: true},
			func(s *Settings) *string { return &s.Cluster.Store }, parseStore, noChange),
		bind(Option{Key: "temporal", Usage: "have workers do the work, through the Temporal server at this `address`"},
			func(s *Settings) *string { return &s.Cluster.Temporal }, parseHostPort, noChange),
		bind(Option{Key: "task_queue", Usage: "`name` of the task queue in Temporal, in place of the store's own"},
			func(s *Settings) *string { return &s.Cluster.TaskQueue }, parseQueue, noChange),
		bind(Option{Key: "heartbeat", Default: "30s", Usage: "`time` of silence after which a worker's work goes to another"},
			func(s *Settings) *time.Duration { return &s.Cluster.Heartbeat }, parseHeartbeat, noChange),
	}
}

// LoadStore reads only what says where the journal is, so that no other mistake in the settings keeps a run from being read.
func LoadStore(getenv func(string) string, flag string) (address, remote string, err error) {
	l := newLoader(Sources{Getenv: getenv})
	l.readEnvironment()
	address = cmp.Or(tomldoc.Trim(flag), tomldoc.Trim(getenv("TENON_STORE")), l.settings.Cluster.Store)
	if address != "" {
		address, err = parseStore(address)
	}
	return address, l.settings.Loop.Remote, err
}

// parseStore reads the address of a journal in PostgreSQL. Its error never repeats the text, which may contain a password.
func parseStore(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	scheme, rest, _ := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	if scheme != "postgres" && scheme != "postgresql" {
		return "", errors.New("the store must be an address such as postgres://tenon@db.example.com/tenon; leave it out for a journal in the state folder")
	}
	return scheme + "://" + rest, nil
}

func parseHostPort(text string) (string, error) {
	_, port, err := net.SplitHostPort(text)
	valid := err == nil && port != "" && !strings.Contains(text, "/")
	if text != "" && !valid {
		return "", fmt.Errorf(`%q is not the address of a Temporal server; write HOST:PORT, such as "localhost:7233"`, text)
	}
	return text, nil
}

func parseQueue(text string) (string, error) {
	valid := tomldoc.IsBare(strings.ReplaceAll(text, ".", "")) && len(text) <= 200
	if text != "" && !valid {
		return "", fmt.Errorf("%q cannot name a task queue; use up to 200 letters, digits, dots and dashes", text)
	}
	return text, nil
}

func parseHeartbeat(text string) (time.Duration, error) {
	d, err := parseDuration(text)
	if err == nil && d < 3*time.Second {
		err = fmt.Errorf("%q is too short for a heartbeat; give at least 3s", text)
	}
	return d, err
}
