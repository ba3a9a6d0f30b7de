package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/lab/bench"
	"github.com/tenon/tenon/internal/lab/bench/script"
	"github.com/tenon/tenon/internal/report/prose"
)

type benchFlags struct {
	bench.Options
	actorMemory, html string
}

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure what it costs to park an idle agent, with no model",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name what to measure: tenon bench session FILE")
		},
	}
	cmd.AddCommand(a.benchSessionCommand())
	return cmd
}

func (a *app) benchSessionCommand() *cobra.Command {
	var b benchFlags
	cmd := &cobra.Command{
		Use:   "session FILE",
		Short: "Play a session script against sandboxed actors, and park them between its steps",
		Long: "Play a session script against sandboxed actors, and park them between its steps.\n\n" +
			"The script imitates what a coding agent does to memory, disk and CPU. The report has the time that\n" +
			"each wake and step took, and what an actor held while awake and while parked.",
		Example: "  tenon bench session small-fix.yaml\n  tenon bench session small-fix.yaml --mode pause --sessions 8 --html report.html",
		Args:    argumentCount(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.benchSession(cmd.Context(), args[0], b) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&b.Mode, "mode", bench.Suspend, "what becomes of an actor between steps: `suspend|pause|none`")
	flags.IntVar(&b.Sessions, "sessions", 1, "play `N` sessions at once, with an actor each")
	flags.StringVar(&b.actorMemory, "actor-memory", "", "fail if an actor holds more than this `size`, such as 1Gi")
	flags.IntVar(&b.Laps, "laps", 1, "play the script `N` times with the same actor")
	flags.Float64Var(&b.ThinkScale, "think-scale", 1, "multiply each think by this `factor`; 0 means 1")
	flags.Int64Var(&b.Seed, "seed", 1, "the `number` that decides the jitter of each think")
	flags.StringVar(&b.Wake, "wake", bench.Implicit, "whether the ping wakes an actor, or a resume before it: `implicit|explicit`")
	flags.IntSliceVar(&b.ParkAfter, "park-after", nil, "park only after these `steps`, such as 1,5,8")
	flags.StringVar(&b.html, "html", "", "also write the report, with a timeline and a memory plot, to this `file`")
	completeFlag(cmd, "mode", bench.Suspend, bench.Pause, bench.None)
	completeFlag(cmd, "wake", bench.Implicit, bench.Explicit)
	namedSettingFlags(cmd, "sandbox")
	return cmd
}

func (a *app) benchSession(ctx context.Context, file string, b benchFlags) error {
	if err := b.load(a.userPath(file)); err != nil {
		return err
	}
	machine, err := a.benchHost(ctx)
	if err != nil {
		return err
	}
	progress := &benchProgress{app: a, live: bool(a.style(a.stderr)), Options: b.Options}
	machine.Progress = progress.show
	machine.Warn = progress.warn
	report, err := bench.Run(ctx, b.Options, machine)
	progress.clear()
	if report == nil {
		return err
	}
	writeErr := a.writeBenchReport(report, b.html)
	if ctx.Err() != nil {
		return exitError{exitStopped, writeErr}
	}
	if err := errors.Join(err, writeErr); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// load reads the script, and checks every flag before any time is spent.
func (b *benchFlags) load(file string) (err error) {
	if b.Script, err = script.Load(file); err != nil {
		return err
	}
	if b.actorMemory != "" {
		if b.ActorMemory, err = script.ParseSize(b.actorMemory); err != nil {
			return fmt.Errorf("--actor-memory: %w", err)
		}
	}
	if err := b.Check(); err != nil || b.html == "" {
		return err
	}
	source, _ := os.Stat(file)
	if existing, err := os.Stat(b.html); err == nil && (existing.IsDir() || os.SameFile(existing, source)) {
		return fmt.Errorf("--html %s is a folder or the script itself; name another file", b.html)
	}
	if err := checkParentFolder(b.html); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}

// benchHost finds the sandbox as a run would. Actors need no network and none of the user's exceptions.
func (a *app) benchHost(ctx context.Context) (bench.Host, error) {
	machine, err := a.host.Machine()
	if err != nil {
		return bench.Host{}, err
	}
	settings, _, err := a.host.FolderSettings()
	if err != nil {
		return bench.Host{}, err
	}
	settings.Sandbox = config.Sandbox{Off: settings.Sandbox.Off, Network: "off"}
	guard, err := a.host.Guard(ctx, &settings)
	return bench.Host{Confiner: guard.Confiner, StateDir: machine.StateDir()}, err
}

func (a *app) writeBenchReport(report *bench.Report, htmlFile string) (err error) {
	if a.json {
		err = a.printJSON(report)
	} else {
		_, err = io.WriteString(a.stdout, report.Text())
	}
	if htmlFile != "" {
		err = errors.Join(err, os.WriteFile(htmlFile, []byte(report.HTML()), 0o666))
	}
	return err
}

// benchProgress keeps one line up to date on a terminal. Elsewhere it writes a new one every few seconds.
type benchProgress struct {
	*app
	bench.Options
	live  bool
	shown time.Time
}

func (p *benchProgress) show(at bench.Progress) {
	line := fmt.Sprintf("%d%%: ", 100*at.Done/at.Steps)
	if p.Sessions > 1 {
		line += fmt.Sprintf("session %d, ", at.Session)
	}
	line += fmt.Sprintf("lap %d of %d, step %d of %d, %s", at.Lap, p.Laps, at.Step, len(p.Script.Steps), at.StepName)
	line = prose.Line(line, 78)
	if p.live {
		p.clear()
		fmt.Fprint(p.stderr, line)
	} else if time.Since(p.shown) >= 5*time.Second {
		p.shown = time.Now()
		fmt.Fprintln(p.stderr, line)
	}
}

func (p *benchProgress) warn(text string) {
	p.clear()
	p.tell("tenon: warning: %s", text)
}

func (p *benchProgress) clear() {
	if p.live {
		fmt.Fprint(p.stderr, "\r\x1b[K")
	}
}
