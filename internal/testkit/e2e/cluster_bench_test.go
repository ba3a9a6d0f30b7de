//go:build unix

package e2e

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// BenchmarkClusterLoad counts what a loop asks of PostgreSQL and Temporal, for each of its runs. Such a run has 20 turns
// of 2 seconds and 2 KB of output, every fourth of which changes a file, and then a review and a merge.
func BenchmarkClusterLoad(b *testing.B) {
	const runs, turns = 10, 20
	f := newFleet(b, map[string]string{"README.md": "Notes.\n"})
	f.env = append(f.env, "TENON_HEARTBEAT=30s", "TENON_TASK_QUEUE=shop")
	db, err := sql.Open("pgx", f.database.URL("postgres"))
	f.must(err)
	defer db.Close()
	worker := f.addWorker("--max-runs", fmt.Sprint(runs+2))
	var tasks []string
	for i := range runs {
		id := fmt.Sprint("n", i)
		tasks = append(tasks, note(f.crew, id))
		f.cast(f.authors, id, func(r *mt.Request) mt.Turn {
			n := len(r.Messages) / 2
			turn := bash(fmt.Sprintf("seq %d 1400; [ %d != 0 ] || echo %[1]d >> %[3]s.md", 1000+n, n%4, id))
			if n >= turns-1 {
				turn = mt.Say("Done.")
			}
			turn.Delay = 2 * time.Second
			return turn
		})
	}
	count := func() map[string]float64 {
		time.Sleep(12 * time.Second) // an idle connection reports its counts this late
		var commits, rows, wal, size, events float64
		f.must(db.QueryRow(`SELECT xact_commit + xact_rollback, tup_inserted + tup_updated + tup_deleted, pg_current_wal_lsn() - '0/0', pg_database_size(datname),
			(SELECT count(*) FROM events) FROM pg_stat_database WHERE datname = 'postgres'`).Scan(&commits, &rows, &wal, &size, &events))
		return map[string]float64{"pg-transactions": commits, "pg-rows-written": rows, "pg-wal-KB": wal / 1000, "pg-stored-KB": size / 1000, "events": events, "temporal-calls": f.temporalCalls()}
	}
	before, began := count(), time.Now()
	f.command("loop", "--merge", "local", "--push", "--lanes", fmt.Sprint(runs), "--check", "true", "--backlog", f.backlog(tasks...)).startFor(5 * patience).exits(0)
	b.ReportMetric(time.Since(began).Seconds(), "loop-s")
	for unit, after := range count() {
		b.ReportMetric((after-before[unit])/runs, unit+"/run")
	}
	board := f.board()
	described, err := f.temporalCommand("workflow", "describe", "--workflow-id", "shop/"+board.Loop, "--output", "json").Output()
	f.must(err)
	for field, unit := range map[string]string{"historyLength": "history-events/run", "historySizeBytes": "history-B/run"} {
		n, err := strconv.ParseFloat(regexp.MustCompile(field + `": *"(\d+)`).FindStringSubmatch(string(described))[1], 64)
		f.must(err)
		b.ReportMetric(n/runs, unit)
	}
	stored := parseEvents(b, f.tenon(0, "logs", board.Lanes[0].Run, "--json").stdout.String())
	b.ReportMetric(float64(len(bodies[*event.ModelReplied](stored))), "replies/run")
	b.ReportMetric(0, "ns/op")
	lacks(b, worker.all(), "tried again")
}

// temporalCalls is how many requests its front end has had from clients.
func (f *fleet) temporalCalls() (calls float64) {
	response, err := http.Get("http://127.0.0.1:" + f.metricsPort + "/metrics") //nolint:noctx // it is on loopback
	f.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	f.must(err)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "service_requests{") && strings.Contains(line, `service_name="frontend"`) && strings.Contains(line, `namespace="default"`) {
			n, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			f.must(err)
			calls += n
		}
	}
	return calls
}
