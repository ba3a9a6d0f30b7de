package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s := must(Open(dir))
	t.Cleanup(func() { s.Close() })
	return s
}

func records(run string, from int64, bodies ...event.Body) (out []Record) {
	for i, body := range bodies {
		e := event.Event{Run: run, Seq: from + int64(i), Time: time.Now(), Body: body}
		out = append(out, Record{e, must(e.MarshalJSON())})
	}
	return out
}

func begin(t *testing.T, s *Store, run, dir string) *Writer {
	t.Helper()
	w := must(s.Create(run))
	t.Cleanup(func() { w.Close() })
	if err := w.Append(records(run, 1, &event.RunStarted{Dir: filepath.FromSlash(dir), Task: "task of " + run}), nil); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestResolve(t *testing.T) {
	s := open(t, t.TempDir())
	begin(t, s, "abc", "/p/one")
	begin(t, s, "abd", "/p/one-two")
	begin(t, s, "x", "/q")
	for _, c := range [][3]string{
		{"ABC", "", "abc"}, {"x", "", "x"}, {"ab", "", "abd, abc"}, {"%", "", "no run"}, {"", "", "no run"},
		{"last", "/p/one", "abc"}, {"last", "/p/one/sub", "abc"}, {"last", "/p", "abd"}, {"last", "/elsewhere", "x/q"},
	} {
		got, elsewhere, err := s.Resolve(c[0], filepath.FromSlash(c[1]))
		got += filepath.ToSlash(elsewhere)
		if err != nil && !strings.Contains(err.Error(), c[2]) || err == nil && got != c[2] {
			t.Errorf("%q in %q: %q, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
}

func TestManyOpenANewStoreAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() {
			s, err := Open(dir)
			if err != nil {
				t.Error(err)
				return
			}
			s.Close()
		})
	}
	group.Wait()
	if mode := must(os.Stat(filepath.Join(dir, fileName))).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", mode)
	}
}

func TestAStoreThatCannotBeReadIsLeftAloneAndExplained(t *testing.T) {
	newer := open(t, t.TempDir())
	must(newer.db.Exec("PRAGMA user_version = 99"))
	if _, err := Open(newer.Dir); err == nil || !strings.Contains(err.Error(), "upgrade tenon") {
		t.Errorf("a newer format: %v", err)
	}
	path, junk := filepath.Join(t.TempDir(), fileName), strings.Repeat("not a database ", 100)
	if err := os.WriteFile(path, []byte(junk), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), "move it aside") || string(must(os.ReadFile(path))) != junk {
		t.Errorf("a damaged file: %v", err)
	}
}

func TestATornWriteCostsOnlyTheLastAppend(t *testing.T) {
	s := open(t, t.TempDir())
	w := begin(t, s, "a", "/p")
	if err := w.Append(records("a", 2, &event.Notice{Text: "torn"}), nil); err != nil {
		t.Fatal(err)
	}
	copied := t.TempDir()
	log := must(os.ReadFile(s.Path() + "-wal"))
	err := errors.Join(
		os.WriteFile(filepath.Join(copied, fileName), must(os.ReadFile(s.Path())), 0o600),
		os.WriteFile(filepath.Join(copied, fileName+"-wal"), log[:len(log)-1000], 0o600))
	if got := must(open(t, copied).Events("a")); err != nil || len(got) != 1 {
		t.Errorf("%d events, %v", len(got), err)
	}
}

func TestAJournalOfTheFirstFormatOpensWhole(t *testing.T) {
	dir := t.TempDir()
	db := must(sql.Open("sqlite", filepath.Join(dir, fileName)))
	first := records("abc", 1, &event.RunStarted{Dir: dir, Task: "old"})[0]
	must(db.Exec(migrations[0] + "PRAGMA user_version = 1"))
	must(db.Exec("INSERT INTO runs VALUES ('abc', 1, $1, 1, NULL)", dir))
	must(db.Exec("INSERT INTO events VALUES ('abc', 1, $1)", string(first.JSON)))
	must(db.Exec("INSERT INTO mail (run, kind, text) VALUES ('abc', 'message', 'kept')"))
	db.Close()

	s := open(t, dir)
	w := must(s.Claim("abc"))
	defer w.Close()
	got := []any{must(s.Version()), must(s.IDs(dir)), must(s.Last("abc")).JSON, must(w.Mail())[0].Text, s.Serve(Served{Run: "abc", Server: "s"}), must(s.Unsettled("s"))}
	if diff := cmp.Diff([]any{len(migrations), []string{"abc"}, first.JSON, "kept", nil, []string{"abc"}}, got); diff != "" {
		t.Error(diff)
	}
}
