package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestARunThatWaitsLongGivesItsSandboxBack(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		rests   bool
	}{
		"with nothing left running":         {"true", true},
		"not with a server running":         {"sleep 300 >/dev/null 2>&1 &", false},
		"after an attempt to move a secret": {"mv app moved", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, map[string]string{".gitignore": ".env\n", "app/main.txt": "Text.\n"})
			r.write("app/.env", "PASSWORD=swordfish-1234\n")
			var open atomic.Bool
			held := bash("cat $TMPDIR/kept; rev */.env")
			held.Until = open.Load
			server := r.model(bash("echo from-before > $TMPDIR/kept; "+c.command), held, mt.Use("give_up", "reason", "Seen."))
			p := r.command("run", "Wait.").start()
			r.eventually("it waits for the model", func() bool { return len(server.Requests()) == 2 })
			if c.rests {
				r.eventually("it has no process", func() bool { return childrenOf(p) == "" })
			} else {
				time.Sleep(4 * time.Second)
				equal(t, "it has a process", childrenOf(p) != "", true)
			}
			open.Store(true)
			p.exits(1)
			contains(t, resultIn(server, 2), "from-before")
			lacks(t, resultIn(server, 2), "hsifdrows")
		})
	}
}

func TestTheProofsOfAProcessShareItsCores(t *testing.T) {
	c := hireForNotes(t)
	c.env = append(c.env, "GOMAXPROCS=2")
	log := c.outside("shared/log", "")
	var tasks []string
	for i := range 5 {
		tasks = append(tasks, note(c, fmt.Sprint("n", i)))
	}
	c.tenon(0, "loop", "--lanes", "5", "--allow-write", log, "--check", fmt.Sprintf("echo in >> %[1]s; sleep 1; echo out >> %[1]s", log), "--backlog", c.backlog(tasks...))
	now, most := 0, 0
	for word := range strings.FieldsSeq(c.read(log)) {
		now += map[string]int{"in": 1, "out": -1}[word]
		most = max(most, now)
	}
	equal(t, "checks at once", most, 2)
}
