package sandbox

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/egress"
)

// Cause is Explain for one failure among the many of a test run. It forgets no refusal, and blames one only if the
// output names its host.
func (b *Box) Cause(output string) string {
	l := b.started.Load()
	if l == nil {
		return ""
	}
	if b.confiner.Kind() == Off {
		return cmp.Or(b.WithheldIn(output), b.explainLogin(output))
	}
	if b.gate != nil {
		for _, host := range b.gate.Refused() {
			if mentions(output, host.Name) {
				return host.Denial()
			}
		}
	}
	return cmp.Or(b.explainLines(l, output), b.WithheldIn(output), b.explainLogin(output), b.explainNoRoute(output), b.explainVariable(l, output))
}

// explainVariable finds output that names a variable which only a hidden env file sets.
func (b *Box) explainVariable(l *layout, output string) string {
	const shortestName = 5
	for _, secret := range b.secrets() {
		variables, _ := dotenv.Read(secret.path, l.getenv) // those before a bad line still count
		if slices.ContainsFunc(variables, func(v dotenv.Variable) bool {
			return len(v.Name) >= shortestName && l.getenv(v.Name) == "" && hasWord(output, v.Name, "_")
		}) {
			return rule{path: secret.path, why: whySecret}.denial()
		}
	}
	return ""
}

// services are those that tests commonly look for, with their usual ports.
var services = []struct {
	name string
	port int
}{
	{"postgres", 5432}, {"psycopg", 5432}, {"mysql", 3306}, {"mariadb", 3306}, {"redis", 6379}, {"valkey", 6379}, {"mongo", 27017},
	{"memcache", 11211}, {"rabbit", 5672}, {"amqp", 5672}, {"kafka", 9092}, {"elasticsearch", 9200}, {"etcd", 2379}, {"clickhouse", 9000},
}

// ClosedService returns a sentence like Explain's if a test seems to have skipped itself, or failed, for want of a service that listens
// on this machine, at a port that the sandbox closes. The port or the service must be named in the reason, in the test's
// source, or in a variable that either names.
func (b *Box) ClosedService(reason, source string) string {
	l := b.started.Load()
	if l == nil || !b.closesPorts(l) || !mentionsService(reason) {
		return ""
	}
	text := reason + "\n" + source
	for _, entry := range l.env {
		if name, value, _ := strings.Cut(entry, "="); len(name) > 3 && strings.Contains(text, name) {
			text += "\n" + value
		}
	}
	var ports []int
	for _, digits := range regexp.MustCompile(`\b\d{4,5}\b`).FindAllString(text, maxSuspectLines) {
		port, _ := strconv.Atoi(digits)
		ports = append(ports, port)
	}
	for _, s := range services {
		if mentions(text, s.name) {
			ports = append(ports, s.port)
		}
	}
	for _, port := range ports {
		if !slices.Contains(l.ports, port) && hostListens(port) {
			return egress.Host{Name: "localhost", Port: port}.Denial()
		}
	}
	return ""
}

func mentionsService(reason string) bool {
	for _, s := range services {
		if mentions(reason, s.name) {
			return true
		}
	}
	return mentions(reason+" ", "database", "db ", "server", "service", "broker", "connect", "reachable", "not running", "listening")
}
