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

// opTimeout is how long an actor may take over an op, beyond its burn, before it is taken to hang.
const opTimeout = 10 * time.Minute

// pingMessage is what pings echo.
const pingMessage = "hello"

// sandboxedActor is one actor: a folder, a sandbox and, unless it is suspended, a process.
type sandboxedActor struct {
	*driver
	dir    string
	box    *sandbox.Box
	parked bool
	// unwatch cancels the call of kill that the end of the context would make.
	unwatch func() bool

	process *proc.Process
	client  *actor.Client
	// stderrLine delivers the first line of the process's standard error, once the process has ended.
	stderrLine chan string
	// sandboxPIDs are the ids of the sandbox's own processes, which stay while the actor is suspended.
	sandboxPIDs []int
}

// newActor returns an actor that has answered a ping.
func (d *driver) newActor(ctx context.Context) (*sandboxedActor, error) {
	dir, err := os.MkdirTemp(d.folder.dir, "")
	if err != nil {
		return nil, err
	}
	box, err := d.confiner.Open(sandbox.Area{Root: dir, Environ: []string{}})
	if err != nil {
		return nil, err
	}
	d.folder.sweeper.Add(box.Folder())
	g := &sandboxedActor{driver: d, dir: dir, box: box}
	g.unwatch = context.AfterFunc(ctx, g.kill)
	if err = g.start(); err == nil {
		err = g.ping()
	}
	if err != nil {
		return nil, errors.Join(err, g.remove())
	}
	return g, nil
}

func (g *sandboxedActor) start() error {
	process, err := g.box.Shell.Start(actor.Args(g.dir, g.Mode == Suspend), g.dir)
	if err != nil {
		return fmt.Errorf("%w: %w", actor.ErrGone, err)
	}
	stderrLine := make(chan string, 1)
	go func() {
		defer process.Stderr.Close()
		said, _ := io.ReadAll(io.LimitReader(process.Stderr, 1000))
		_, _ = io.Copy(io.Discard, process.Stderr)
		line, _, _ := strings.Cut(string(said), "\n")
		stderrLine <- line
	}()
	g.process = process
	g.client = actor.NewClient(process.Stdin, process.Stdout)
	g.stderrLine = stderrLine
	return nil
}

// exit ends the process's input, and waits until it has gone.
func (g *sandboxedActor) exit() (code int, stderrLine string) {
	g.process.Stdin.Close()
	g.process.Stdout.Close()
	code, _ = g.process.Wait() // an error means that the sandbox was closed, and the process with it
	g.process = nil
	return code, <-g.stderrLine
}

func (g *sandboxedActor) kill() { g.box.Shell.Close() }

func (g *sandboxedActor) remove() error {
	g.unwatch()
	err := g.box.Close()
	if g.process != nil {
		g.exit()
	}
	return errors.Join(err, os.RemoveAll(g.dir))
}

// do has an actor that is awake perform an op. After actor.ErrGone, the actor can only be removed.
func (g *sandboxedActor) do(op actor.Op) (actor.Reply, error) {
	hung := time.AfterFunc(opTimeout+op.Duration(), g.kill)
	defer hung.Stop()
	reply, err := g.client.Do(op, g.payload)
	if errors.Is(err, actor.ErrGone) {
		code, stderrLine := g.exit()
		err = fmt.Errorf("%w (%s)", actor.ErrGone, strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", code, stderrLine), ": "))
	}
	return reply, err
}

// ping checks that the actor answers, and wakes it first if it is parked.
func (g *sandboxedActor) ping() (err error) {
	switch {
	case g.parked && g.Mode == Suspend:
		err = g.start()
	case g.parked:
		err = thaw(g.dir)
	}
	if err == nil {
		g.parked = false
		_, err = g.do(actor.Op{Kind: actor.Ping, Message: pingMessage})
	}
	return err
}

// park pauses or suspends the actor. If that fails, the actor stays awake.
func (g *sandboxedActor) park() (err error) {
	if g.Mode == Pause {
		err = freeze(g.dir)
	} else {
		err = g.suspend()
	}
	g.parked = err == nil
	return err
}

// suspend has the actor write its state to the disk, and ends its process.
func (g *sandboxedActor) suspend() error {
	if _, err := g.do(actor.Op{Kind: actor.Release}); err != nil {
		return err
	}
	g.exit()
	return nil
}
