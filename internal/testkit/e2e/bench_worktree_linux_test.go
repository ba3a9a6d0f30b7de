package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// BenchmarkWorktreeStart starts runs and lanes in a project with 60,000 files in node_modules. It gives the time to the first
// request, the time of a first command that uses a package, and the room that the worktree takes after that.
func BenchmarkWorktreeStart(b *testing.B) {
	const packages, filesEach = 3000, 20
	r := newRepo(b, map[string]string{".gitignore": "node_modules/\n", "package.json": `{"name": "shop"}`})
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	for i := range packages * filesEach {
		r.write(fmt.Sprintf("node_modules/p%d/f%d.js", i/filesEach, i%filesEach), fmt.Sprintf("exports.n = %d;\n", i))
	}
	b.Run("run", func(b *testing.B) {
		measureWorktree(b, r, func() []string { return []string{"run", "--worktree", "Look."} })
	})
	lanes := 0
	b.Run("lane", func(b *testing.B) {
		measureWorktree(b, r, func() []string {
			lanes++
			backlog := r.outside(fmt.Sprintf("backlog%d.md", lanes), fmt.Sprintf("# Backlog\n\n## look%d: Look\npaths: a%[1]d/\n\nLook.\n", lanes))
			return []string{"loop", "--backlog", backlog}
		})
	})
}

func measureWorktree(b *testing.B, r *rig, args func() []string) {
	figures := map[string][]float64{}
	for b.Loop() {
		arrivals := make(chan time.Time, 2)
		server := r.serve(mt.Anthropic, mt.Options{Discard: true}, func(req *mt.Request) mt.Turn {
			arrivals <- req.Received
			if results := req.LastResults(); len(results) > 0 {
				contains(b, results[0].Text, "exports.n = 141;")
				return mt.Turn{Until: func() bool { return false }}
			}
			return bash("cat node_modules/p7/f1.js")
		})
		before := r.worktreesMB()
		began := time.Now()
		p := r.command(args()...).startFor(time.Hour)
		go func() {
			_ = p.Wait()
			close(arrivals)
		}()
		first, second := <-arrivals, <-arrivals
		if second.IsZero() {
			b.Fatal(tailOf(p.all()))
		}
		figures["start-ms"] = append(figures["start-ms"], first.Sub(began).Seconds()*1000)
		figures["first-turn-ms"] = append(figures["first-turn-ms"], second.Sub(first).Seconds()*1000)
		figures["MB"] = append(figures["MB"], r.worktreesMB()-before)
		r.must(p.Process.Kill())
		<-arrivals
		server.Close()
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
	}
}

func (r *rig) worktreesMB() float64 {
	out, _ := r.shell("du -sk " + r.state() + "/worktrees 2>/dev/null") // there may be none yet
	size, _, _ := strings.Cut(out, "\t")
	kib, _ := strconv.ParseFloat(size, 64)
	return kib * 1024 / 1e6
}
