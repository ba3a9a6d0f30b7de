//go:build unix

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

// markup would run, or end the element that holds it, if it were ever taken for HTML. Its slashes make folders of a file's name.
const markup = `</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>`

// pageScripts copies the browser's scripts to where they find their packages.
func (r *rig) pageScripts() string {
	r.Helper()
	modules, dir := os.Getenv("TENON_TEST_NODE_MODULES"), r.TempDir()
	need(r, "node")
	need(r, filepath.Join(modules, ".bin", "playwright-core"))
	r.must(os.CopyFS(dir, os.DirFS("testdata/web")))
	r.must(os.Symlink(modules, filepath.Join(dir, "node_modules")))
	return dir
}

// browse runs a script that drives Chromium, and returns what it printed.
func (a *api) browse(url, script string, args ...string) string {
	a.Helper()
	return a.browseWith("chromium", url, script, args...)
}

func inEachBrowser(t *testing.T, test func(t *testing.T, browser string)) {
	t.Parallel()
	for _, browser := range []string{"chromium", "firefox-esr"} {
		t.Run(browser, func(t *testing.T) { test(t, browser) })
	}
}

func (a *api) browseWith(browser, url, script string, args ...string) string {
	r := a.rig
	r.Helper()
	need(r, browser)
	program, _ := exec.LookPath(browser)
	ctx, cancel := context.WithTimeout(r.Context(), 2*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", append([]string{filepath.Join(r.pageScripts(), script)}, args...)...)
	cmd.Env = append(os.Environ(), "PAGE_URL="+url, "PAGE_TOKEN="+testToken, "PAGE_MARKUP="+markup, "PAGE_BROWSER="+program)
	// Playwright closes its browser on an interrupt.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s\nThe server said:\n%s", script, err, tailOf(complaints.String()), tailOf(a.process.all()))
	}
	return strings.TrimSpace(string(out))
}

// storeRun stores events as those of a new run of that task, or of a new loop, and returns its id.
func (r *rig) storeRun(task string, events []event.Event) string {
	r.Helper()
	s, err := store.Open(r.state())
	r.must(err)
	defer s.Close()
	return r.storeRunIn(s, task, events)
}

func (r *rig) storeRunIn(s *store.Store, task string, events []event.Event) string {
	r.Helper()
	id, err := s.NewID()
	r.must(err)
	if _, isLoop := events[0].Body.(*event.LoopStarted); isLoop {
		id = store.LoopPrefix + id
	}
	writer, err := s.Create(id)
	r.must(err)
	defer writer.Close()
	var tally event.Tally
	records := make([]store.Record, len(events))
	now := time.Now()
	for i, e := range events {
		e.Run, e.Seq, e.Time = id, int64(i+1), now
		if started, ok := e.Body.(*event.RunStarted); ok {
			started.Task = task
		} else if ended, ok := e.Body.(*event.LoopEnded); ok {
			ended.Loop = id
		} else if receipt := event.ReceiptIn(e.Body); receipt != nil {
			*receipt = tally.Preview(e)
		}
		tally.Add(e)
		data, err := e.MarshalJSON()
		r.must(err)
		records[i] = store.Record{Event: e, JSON: data}
	}
	r.must(writer.Append(records, nil))
	return id
}
