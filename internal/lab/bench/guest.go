package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// patience is how long an actor may take over an op, beyond its burn, before it is taken to hang.
const patience = 10 * time.Minute

// greeting is what pings echo.
const greeting = "hello"

// guest is one actor: a folder, a sandbox and, unless it is suspended, a process.
type guest struct {
	*driver
	dir    string
	box    *sandbox.Box
	parked bool
	// unwatch undoes the ending of the sandbox with the context.
	unwatch func() bool

	process *proc.Process
	client  *actor.Client
	// lastWords delivers the start of the process's standard error, once it has ended.
	lastWords chan string
	// keepers are the sandbox's own processes, which stay while the actor is suspended.
	keepers []int
}

// newGuest returns an actor that has answered a ping.
func (d *driver) newGuest(ctx context.Context) (*guest, error) {
	dir, err := os.MkdirTemp(d.yard.dir, "")
	if err != nil {
		return nil, err
	}
	box, err := d.confiner.Open(sandbox.Area{Root: dir, Environ: []string{}})
	if err != nil {
		return nil, err
	}
	d.yard.sweeper.Add(box.Folder())
	g := &guest{driver: d, dir: dir, box: box}
	g.unwatch = context.AfterFunc(ctx, g.kill)
	if err = g.start(); err == nil {
		err = g.ping()
	}
	if err != nil {
		return nil, errors.Join(err, g.remove())
	}
	return g, nil
}

func (g *guest) start() error {
	process, err := g.box.Shell.Start(actor.Args(g.dir, g.Mode == Suspend), g.dir)
	if err != nil {
		return fmt.Errorf("%w: %w", actor.ErrGone, err)
	}
	lastWords := make(chan string, 1)
	go func() {
		defer process.Stderr.Close()
		said, _ := io.ReadAll(io.LimitReader(process.Stderr, 1000))
		_, _ = io.Copy(io.Discard, process.Stderr)
		line, _, _ := strings.Cut(string(said), "\n")
		lastWords <- line
	}()
	g.process, g.client, g.lastWords = process, actor.NewClient(process.Stdin, process.Stdout), lastWords
	return nil
}

// exit ends the process's input, and waits until it has gone.
func (g *guest) exit() (code int, lastWords string) {
	g.process.Stdin.Close()
	g.process.Stdout.Close()
	code, _ = g.process.Wait() // an error means that the sandbox was closed, and the process with it
	g.process = nil
	return code, <-g.lastWords
}

func (g *guest) kill() { g.box.Shell.Close() }

func (g *guest) remove() error {
	g.unwatch()
	err := g.box.Close()
	if g.process != nil {
		g.exit()
	}
	return errors.Join(err, os.RemoveAll(g.dir))
}

// do is for an actor that is awake. After actor.ErrGone, the guest can only be removed.
func (g *guest) do(op actor.Op) (actor.Reply, error) {
	hung := time.AfterFunc(patience+op.Duration(), g.kill)
	defer hung.Stop()
	reply, err := g.client.Do(op, g.payload)
	if errors.Is(err, actor.ErrGone) {
		code, lastWords := g.exit()
		err = fmt.Errorf("%w (%s)", actor.ErrGone, strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", code, lastWords), ": "))
	}
	return reply, err
}

// ping wakes an actor that is parked.
func (g *guest) ping() (err error) {
	switch {
	case g.parked && g.Mode == Suspend:
		err = g.start()
	case g.parked:
		err = thaw(g.dir)
	}
	if err == nil {
		g.parked = false
		_, err = g.do(actor.Op{Kind: actor.Ping, Message: greeting})
	}
	return err
}

// park leaves the actor awake if it fails.
func (g *guest) park() (err error) {
	if g.Mode == Pause {
		err = freeze(g.dir)
	} else if _, err = g.do(actor.Op{Kind: actor.Release}); err == nil {
		g.exit()
	}
	g.parked = err == nil
	return err
}
