package runner

import (
	"cmp"
	"fmt"
	"strings"
)

// servicePorts are the usual ports of the servers that tests expect to be running. A test's own server would take another.
var servicePorts = map[string]string{
	"5432": "PostgreSQL", "3306": "MySQL", "1433": "SQL Server", "6379": "Redis", "27017": "MongoDB",
	"11211": "Memcached", "5672": "RabbitMQ", "9092": "Kafka", "9200": "Elasticsearch", "2379": "etcd",
}

var (
	refusal = Pattern(`(?i)connection refused|ECONNREFUSED|connection to \S+ refused|connect call failed|` +
		`can't connect to (?:local )?MySQL server|connection to server on socket|cannot connect to the Docker daemon`)
	portNumber = Pattern(`(?:\S:|port[ =]|', |PGSQL\.)(\d{4,5})\b`)
)

// unreachableService names the well-known server that a failure could not connect to. A test whose source has the words
// of the refusal is about such errors, and is not believed.
func (x *Execution) unreachableService(file, output string) string {
	for line := range strings.Lines(output) {
		words := refusal().FindString(line)
		if words == "" {
			continue
		}
		if why := refusedBy(line); why != "" && !strings.Contains(ReadText(x.Tree, file), words) {
			return why
		}
	}
	return ""
}

func refusedBy(line string) string {
	if strings.Contains(line, "Docker daemon") {
		return "the Docker daemon cannot be reached"
	}
	port := ""
	for _, m := range portNumber().FindAllStringSubmatch(line, -1) {
		if servicePorts[m[1]] != "" {
			port = m[1]
		}
	}
	// MySQL's clients leave the port out.
	if strings.Contains(line, "MySQL server") {
		port = cmp.Or(port, "3306")
	}
	if port == "" {
		return ""
	}
	return fmt.Sprintf("%s cannot be reached; the user can start it and open its port with --allow-port %s", servicePorts[port], port)
}
