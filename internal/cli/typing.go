package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// typing passes on what is typed during a run or a loop.
type typing struct {
	// sending keeps the lines in order, and their delivery off the keyboard's goroutine.
	sending *callQueue
	// id names the newest run or loop of this process.
	id string
	// unsent has a command for each line that nothing took. Only sending's calls touch it, until those have ended.
	unsent []string
}

// listen sends each line that is typed from now on to a run or a loop.
func (a *app) listen(ctx context.Context, id string) {
	if a.typing == nil {
		a.typing = &typing{sending: newCallQueue()}
	}
	a.typing.id = id
	hint := "Type to steer the run, or press Ctrl-C to stop it"
	if store.IsLoop(id) {
		hint = "Type LANE: TEXT to steer or answer a lane, or press Ctrl-C to stop"
	}
	a.terminal.Listen(screen.Listener{Hint: hint, Line: func(text string) {
		a.typing.sending.add(func() { a.sendTyped(ctx, id, text) })
	}})
}

func (a *app) sendTyped(ctx context.Context, id, text string) {
	if len(text) > run.MaxTaskBytes {
		a.tell("Not sent: a message may have at most %d bytes. Put the text in a file, and name that.", run.MaxTaskBytes)
		return
	}
	send := a.sendToRun
	if store.IsLoop(id) {
		send = a.sendToLane
	}
	taken, err := send(ctx, id, text)
	if err != nil && ctx.Err() == nil {
		a.tell("Not sent: %v", err)
	}
	if !taken && !errors.Is(err, errNoLaneNamed) {
		a.keepUnsent(id, text)
	}
}

func (a *app) sendToRun(ctx context.Context, id, text string) (taken bool, err error) {
	return journal.Send(ctx, a.store(), id, store.Mail{Kind: store.Message, Text: text})
}

var errNoLaneNamed = errors.New("begin with the name of a lane that is at work or waits for you")

// sendToLane answers a lane that waits for a person, or sends a message to one that is at work.
func (a *app) sendToLane(ctx context.Context, id, line string) (taken bool, err error) {
	b, err := loop.Read(a.store(), id)
	if err != nil {
		return false, err
	}
	report := loop.Report(a.store(), b)
	if report.Status != event.Running {
		return false, nil
	}
	lane, text := addressee(report.Lanes, line)
	if item, waits := b.OpenItem(lane.ID); waits && !item.Decided {
		return loop.Answer(ctx, a.store(), id, item, text, func(event.ItemAnswered) error { return nil })
	}
	if lane.Status != event.LaneWorking {
		return false, fmt.Errorf("%w, and a colon. Those are: %s", errNoLaneNamed, cmp.Or(strings.Join(idsOf(hearing(report.Lanes)), ", "), "none at the moment"))
	}
	if taken, err = a.sendToRun(ctx, lane.Run, text); taken {
		a.tell("%s: has your message: %s", lane.ID, text)
	}
	return taken, err
}

// addressee splits "LANE: TEXT". A line that names no lane is for the one that is at work, unless there are several
// or it may be the answer to another. The lane is empty if there is none.
func addressee(lanes []event.LaneReport, line string) (lane event.LaneReport, text string) {
	name, text, _ := strings.Cut(line, ":")
	named := slices.IndexFunc(lanes, func(l event.LaneReport) bool { return strings.EqualFold(l.ID, name) })
	if text = strings.TrimSpace(text); named >= 0 && text != "" {
		return lanes[named], text
	}
	open := hearing(lanes)
	if len(open) == 1 && open[0].Status == event.LaneWorking {
		return open[0], line
	}
	return lane, line
}

// hearing returns the lanes that are at work or wait for a person.
func hearing(lanes []event.LaneReport) []event.LaneReport {
	return slices.DeleteFunc(slices.Clone(lanes), func(l event.LaneReport) bool {
		return l.Status != event.LaneWorking && l.Status != event.LaneBlocked
	})
}

func idsOf(lanes []event.LaneReport) (ids []string) {
	for _, l := range lanes {
		ids = append(ids, l.ID)
	}
	return ids
}

// keepUnsent notes the command that would send a line.
func (a *app) keepUnsent(id, line string) {
	line = prose.Plain(line)
	command := msgCommandLine(id, line)
	if store.IsLoop(id) {
		command = a.commandForLane(id, line)
	}
	a.typing.unsent = append(a.typing.unsent, command)
}

// commandForLane names tenon msg where that works, which for a loop that has ended is on a lane that is blocked, dropped or landed.
func (a *app) commandForLane(id, line string) string {
	if b, err := loop.Read(a.store(), id); err == nil {
		report := loop.Report(a.store(), b)
		lane, text := addressee(report.Lanes, line)
		_, takesWords := b.ItemFor(lane.ID)
		if takesWords || lane.ID == "" && report.Status != event.Stopped {
			return msgCommandLine(id+"/"+cmp.Or(lane.ID, "LANE"), text)
		}
	}
	return "tenon resume " + id + "  # and then type: " + strings.Join(strings.Fields(line), " ")
}

func msgCommandLine(to, text string) string {
	if strings.HasPrefix(text, "-") {
		to += " --"
	}
	return "tenon msg " + to + " " + runner.Quote(text)
}

// stopListening gives the terminal back to the shell, with nothing left for that to run. It shows what was not sent.
func (a *app) stopListening(ctx context.Context) {
	if a.typing == nil {
		return
	}
	unfinished := a.terminal.StopListening(ctx)
	a.typing.sending.wait()
	if unfinished != "" {
		a.keepUnsent(a.typing.id, unfinished)
	}
	if len(a.typing.unsent) > 0 {
		a.tell("\nWhat you typed was not sent. To send it:")
		fmt.Fprintln(screen.Verbatim(a.stderr), strings.Join(a.typing.unsent, "\n"))
	}
}
