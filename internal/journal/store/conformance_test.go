//go:build unix

package store

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/pgtest"
)

// opener opens the same journal each time, as another process would.
type opener func() *Store

var conformance = map[string]func(*testing.T, opener){
	"a run has one writer":                      aRunHasOneWriter,
	"a run is interrupted once its writer goes": aRunIsInterruptedOnceItsWriterIsGone,
	"mail is taken with its event":              mailIsTakenWithItsEventOrNotAtAll,
	"the index is rebuilt from the events":      theIndexIsRebuiltFromTheEvents,
	"any text is kept":                          anyTextIsKept,
	"runs keep the order of the journal":        runsKeepTheOrderOfTheJournal,
	"lists come in pages":                       listsComeInPages,
	"a server finds its runs":                   aServerFindsItsRuns,
	"one of many claims wins":                   oneOfManyClaimsWins,
}

func TestSQLiteConforms(t *testing.T) {
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			test(t, func() *Store { return open(t, dir) })
		})
	}
}

func TestPostgreSQL(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a PostgreSQL server")
	}
	server, databases := pgtest.Start(t, "password"), 0
	openAt := func(t *testing.T, url string) *Store {
		s := must(OpenShared(t.TempDir(), Shared{URL: url}))
		t.Cleanup(func() { s.Close() })
		return s
	}
	run := func(name string, test func(*testing.T, opener)) {
		t.Run(name, func(t *testing.T) {
			databases++
			must(openAt(t, server.URL("postgres")).db.Exec(fmt.Sprint("CREATE SCHEMA s", databases)))
			test(t, func() *Store { return openAt(t, fmt.Sprint(server.URL("postgres"), "&search_path=s", databases)) })
		})
	}
	for name, test := range conformance {
		run(name, test)
	}
	run("a writer whose lease has run out is shut out", aWriterWhoseLeaseHasRunOutIsShutOut)
	run("several write to a loop", severalWriteToALoop)
	run("a budget is shared", aBudgetIsShared)
	run("an append outlasts a crash", func(t *testing.T, open opener) {
		w := begin(t, open(), "a", "/p")
		var crash sync.WaitGroup
		crash.Go(server.Crash)
		seq := int64(1)
		for done := time.Now().Add(time.Second); time.Now().Before(done); seq++ {
			check(t, w.Append(records("a", seq+1, &event.Notice{}), nil), nil)
		}
		crash.Wait()
		check(t, int64(len(must(open().Events("a")))), seq)
	})
	t.Run("a cut connection changes nothing", func(t *testing.T) {
		c := cutBefore(t, server.Port)
		aCutConnectionChangesNothing(t, openAt(t, strings.Replace(server.URL("postgres"), server.Port, c.port, 1)), c)
	})
	run("what cannot be opened is explained", func(t *testing.T, open opener) {
		must(open().db.Exec("UPDATE tenon_format SET version = 99"))
		for url, says := range map[string]string{
			fmt.Sprint(server.URL("postgres"), "&search_path=s", databases):   "upgrade tenon",
			strings.Replace(server.URL("postgres"), "password", "hunter2", 1): "authentication failed",
			"postgres://shop:hunter2%zz@127.0.0.1/x":                          "percent-encoded",
		} {
			if _, err := OpenShared(t.TempDir(), Shared{URL: url}); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: %v", url, err)
			}
		}
	})
}

func check[T any](t *testing.T, got, want T) {
	t.Helper()
	wanted, _ := any(want).(error)
	if err, _ := any(got).(error); wanted != nil && errors.Is(err, wanted) {
		return
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func anyTextIsKept(t *testing.T, open opener) {
	const text = "nul \x00, ' \" \\ $1 🙂"
	s := open()
	w := must(s.Create("a"))
	defer w.Close()
	check(t, w.Append(records("a", 1, &event.RunStarted{Task: text, Objects: "abc123"}), nil), nil)
	must(s.Post("a", Message, text+"\xff"))
	check(t, must(open().Receipt("a")).Task, text)
	check(t, must(w.Mail())[0].Text, "nul \uFFFD, ' \" \\ $1 🙂\uFFFD")
	check(t, must(s.Everything()), []string{"a"})
}

func listsComeInPages(t *testing.T, open opener) {
	s := open()
	for _, id := range []string{"abc", "abd", "loop-x", "b"} {
		begin(t, s, id, "/p").Close()
	}
	check(t, must(s.List(Query{Dir: "/p", Limit: 2})), []string{"b", "abd"})
	check(t, must(s.List(Query{Before: "abd"})), []string{"abc"})
	check(t, must(s.Loops("/p")), []string{"loop-x"})
	for name, want := range map[string]string{"LOOP": "loop-x", "last": "b", "ab": "", "%": ""} {
		id, _, _ := s.Resolve(name, "/p")
		check(t, id, want)
	}
	check(t, len(must(s.NewID())), 6)
	check(t, s.Delete("b", func() error { return nil }), nil)
	check(t, []bool{must(s.Has("b")), must(s.HasIn("/p", "abc"))}, []bool{false, true})
	check(t, must(s.Strays(time.Now().Add(time.Hour))), nil)
	check(t, s.Check(), nil)
}

func aServerFindsItsRuns(t *testing.T, open opener) {
	s := open()
	check(t, s.Serve(Served{"never", "s", "k", "old"}), nil)
	check(t, s.Serve(Served{"a", "s", "k", "new"}), nil)
	w := begin(t, s, "a", "/p")
	check(t, must(open().ByKey("s", "k")), Served{"a", "s", "k", "new"})
	check(t, [][]string{must(s.Unsettled("s")), must(s.Untold("s"))}, [][]string{{"a"}, nil})
	check(t, w.Append(records("a", 2, &event.RunEnded{}), nil), nil)
	check(t, must(s.Untold("s")), []string{"a"})
	check(t, s.Announce("a", 2, true), nil)
	check(t, [][]string{must(s.Unsettled("s")), must(s.Untold("s"))}, [][]string{nil, nil})
}

func oneOfManyClaimsWins(t *testing.T, open opener) {
	begin(t, open(), "a", "/p").Close()
	won := make(chan *Writer, 6)
	var all sync.WaitGroup
	for range cap(won) {
		s := open()
		all.Go(func() {
			if w, err := s.Claim("a"); err == nil {
				won <- w
			} else {
				check(t, err, ErrOwned)
			}
		})
	}
	all.Wait()
	check(t, len(won), 1)
	(<-won).Close()
}

func aWriterWhoseLeaseHasRunOutIsShutOut(t *testing.T, open opener) {
	s := open()
	paused := begin(t, open(), "a", "/p")
	check(t, s.Delete("a", nil), ErrOwned)
	must(s.db.Exec("UPDATE runs SET lease = now()"))
	next := must(s.Claim("a"))
	defer next.Close()
	check(t, paused.Append(records("a", 2, &event.Notice{}), nil), ErrReplaced)
	paused.Close()
	check(t, s.Alive("a"), true)

	late := must(open().Create("a"))
	check(t, late.Append(records("a", 1, &event.RunStarted{}), nil), ErrReplaced)
	late.Close()
	check(t, next.Append(records("a", 2, &event.Notice{}), nil), nil)
}

func severalWriteToALoop(t *testing.T, open opener) {
	begin(t, open(), "loop-a", "/p").Close()
	var all sync.WaitGroup
	for post := range 4 {
		s := open()
		w := must(s.Join("loop-a", fmt.Sprint(post)))
		all.Go(func() {
			for stored := 0; stored < 10; {
				if err := w.Append(records("loop-a", must(s.Last("loop-a")).Event.Seq+1, &event.Notice{}), nil); err == nil {
					stored++
				} else if !errors.Is(err, ErrBehind) {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	s := open()
	earlier, later := must(s.Join("loop-a", "0")), must(s.Join("loop-a", "0"))
	err := earlier.Append(records("loop-a", 42, &event.Notice{}), nil)
	check(t, []bool{errors.Is(err, ErrReplaced), errors.Is(err, ErrBehind)}, []bool{true, false})
	check(t, later.Append(records("loop-a", 42, &event.Notice{}), nil), nil)
}

func aBudgetIsShared(t *testing.T, open opener) {
	s := open()
	a := begin(t, s, "a", "/p")
	reserve := func(run string, usd float64) string {
		granted, wait, err := open().Reserve("loop-a", run, 10, usd)
		return fmt.Sprint(wait, " ", granted, " ", err)
	}
	check(t, reserve("a", 8), "false 8 <nil>")
	check(t, reserve("b", 4), "true 0 <nil>")
	check(t, errors.Join(s.Settle("loop-a", "a", 7), s.Settle("loop-a", "a", 1)), nil)
	check(t, reserve("a", 2), "false 2 <nil>")
	a.Close()
	check(t, reserve("b", 4), "false 3 <nil>")
	check(t, s.RanOut("b"), nil)
	check(t, must(s.Exhausted("loop-a")), true)
	check(t, s.Refill("loop-a"), nil)
	check(t, must(s.Exhausted("loop-a")), false)
}

func aRunHasOneWriter(t *testing.T, open opener) {
	s := open()
	first := begin(t, s, "a", "/p")
	if _, err := open().Claim("a"); !errors.Is(err, ErrOwned) {
		t.Fatalf("claiming a live run: %v", err)
	}
	if err := first.Append(records("a", 3, &event.Notice{}), nil); !errors.Is(err, ErrReplaced) {
		t.Errorf("appending past a gap: %v", err)
	}
	first.Close()
	second := must(open().Claim("a"))
	defer second.Close()
	if err := first.Append(records("a", 2, &event.Notice{Text: "old"}), nil); !errors.Is(err, ErrReplaced) {
		t.Errorf("appending with an old epoch: %v", err)
	}
	if err := second.Append(records("a", 2, &event.Notice{Text: "new"}), nil); err != nil {
		t.Fatal(err)
	}
	if got := must(s.Events("a")); len(got) != 2 || got[1].Body.(*event.Notice).Text != "new" {
		t.Errorf("events: %+v", got)
	}
}

func aRunIsInterruptedOnceItsWriterIsGone(t *testing.T, open opener) {
	s := open()
	w := begin(t, s, "a", "/p")
	before := must(s.Receipt("a")).Status
	w.Close()
	if after := must(s.Receipt("a")).Status; before != event.Running || after != event.Interrupted {
		t.Errorf("status %s, then %s", before, after)
	}
}

func mailIsTakenWithItsEventOrNotAtAll(t *testing.T, open opener) {
	s := open()
	w := begin(t, s, "a", "/p")
	id := must(s.Post("a", Message, "hello"))
	must(s.Post("a", Stop, ""))
	if err := w.Append(records("a", 9, &event.MessageReceived{}), []int64{id}); err == nil || !must(s.Waiting(id)) {
		t.Fatal("a failed append took the mail")
	}
	w.Close()
	w = must(open().Claim("a"))
	defer w.Close()
	if diff := cmp.Diff([]Mail{{id, Message, "hello"}}, must(w.Mail())); diff != "" {
		t.Errorf("a new owner should get the message and not the stop:\n%s", diff)
	}
	if err := w.Append(records("a", 2, &event.MessageReceived{}), []int64{id}); err != nil || must(s.Withdraw(id)) {
		t.Errorf("the mail is still there (%v)", err)
	}
}

func theIndexIsRebuiltFromTheEvents(t *testing.T, open opener) {
	s := open()
	ended := event.Receipt{Run: "a", Status: event.Succeeded, Summary: "Done."}
	if err := begin(t, s, "a", "/p").Append(records("a", 2, &event.RunEnded{Receipt: ended}), nil); err != nil {
		t.Fatal(err)
	}
	begin(t, s, "b", "/p")
	must(s.db.Exec("DELETE FROM runs"))
	if n := must(s.Reindex()); n != 2 {
		t.Errorf("indexed %d runs", n)
	}
	if diff := cmp.Diff([]string{"b", "a"}, must(s.IDs(""))) + cmp.Diff(ended, must(s.Receipt("a"))); diff != "" {
		t.Error(diff)
	}
}
