package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// issueCommentsBytes bounds the comments that an issue's task is given.
const issueCommentsBytes = 32_000

// intake is what a source holds now.
type intake struct {
	tasks []event.Task
	// held says, by task, why it must wait for a person.
	held map[string]string
	// unreadable says why some issues are no tasks.
	unreadable error
}

// readIssues makes a task of each open issue with the label. A need for an issue that is not among them counts as met.
func (s *steps) readIssues(ctx context.Context) (in intake, err error) {
	issues, err := s.forge.Issues(ctx, s.started.Label)
	if err != nil {
		return in, err
	}
	in.held = map[string]string{}
	open := map[string]bool{}
	for _, issue := range issues {
		task, failure := backlog.FromIssue(issue.Number, issue.Title, issue.Body)
		if failure != nil {
			in.unreadable = errors.Join(in.unreadable, failure)
			continue
		}
		in.tasks = append(in.tasks, task)
		open[task.ID] = true
		if issue.Objection != "" {
			in.held[task.ID] = issue.Objection
		}
	}
	for i := range in.tasks {
		in.tasks[i].Needs = slices.DeleteFunc(in.tasks[i].Needs, func(id string) bool { return strings.HasPrefix(id, "issue-") && !open[id] })
	}
	if len(in.tasks) == 0 {
		return in, nil
	}
	return in, backlog.Check(in.tasks)
}

// holds returns the events that park those of the tasks which are held and for which isWaiting is true.
func (in intake) holds(isWaiting func(id string) bool) (events []event.Body) {
	for _, task := range in.tasks {
		if why := in.held[task.ID]; why != "" && !task.Done && isWaiting(task.ID) {
			text := window.CutEnd(task.Title+"\n"+task.Spec, commentBytes)
			events = append(events, board.Lane{Task: task}.Parked(event.CauseUntrusted, why+". It now reads:\n"+text))
		}
	}
	return events
}

// issueComments returns what people with write access have said on an issue, as an addition to its task.
func issueComments(ctx context.Context, client *forge.Client, number int) (string, error) {
	comments, err := client.WritersComments(ctx, number)
	text := ""
	for _, c := range comments {
		text += fmt.Sprintf("\n\nA comment by %s:\n%s", c.Author, c.Body)
	}
	return window.CutMiddle(text, issueCommentsBytes), err
}

// connect opens GitHub for the repository of a remote.
func connect(ctx context.Context, repo *worktree.Repository, remote string, environ []string) (*forge.Client, error) {
	address, err := remoteAddress(ctx, repo, remote)
	if err != nil {
		return nil, err
	}
	return forge.Open(address, proc.Getenv(environ))
}

func remoteAddress(ctx context.Context, repo *worktree.Repository, remote string) (string, error) {
	address, err := repo.RemoteURL(ctx, remote)
	if err != nil || address == "" {
		return "", errors.Join(err, fmt.Errorf("the repository has no remote %s; add it, or name another with --remote", remote))
	}
	return address, nil
}

// referenceIn returns the number of the issue or pull request that the whole text names.
func referenceIn(text string, client *forge.Client) (int, error) {
	number, isReference, err := forge.ParseReference(text, client.Repo())
	if err == nil && !isReference {
		err = fmt.Errorf("%q names no issue or pull request; give its address, or its number as #12", text)
	}
	return number, err
}

// FetchIssue puts an issue's text in the place of a task that only names the issue. Any other task stays as it is.
func FetchIssue(ctx context.Context, runtime run.Runtime, task *run.Task, remote string) error {
	reference, attachments, _ := strings.Cut(task.Text, "\n\n--- attached: ")
	if _, isReference, err := forge.ParseReference(reference, forge.Repo{}); !isReference && err == nil {
		return nil
	}
	repo, err := worktree.OpenRepository(ctx, task.Dir, runtime.Store.Dir)
	if err != nil {
		return err
	}
	client, err := connect(ctx, repo, remote, runtime.Environ)
	if err != nil {
		return fmt.Errorf("the task names an issue: %w", err)
	}
	if task.Issue, err = referenceIn(reference, client); err != nil {
		return err
	}
	issue, err := client.Issue(ctx, task.Issue)
	if err != nil {
		return err
	}
	comments, err := issueComments(ctx, client, task.Issue)
	task.Text = strings.TrimSpace(issue.Title+"\n\n"+issue.Body) + comments
	if attachments != "" {
		task.Text += "\n\n--- attached: " + attachments
	}
	return err
}
