package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/sandbox/egress"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool"
)

// workspace is a Box as a tool sees it. It implements tool.Workspace.
type workspace struct{ *Box }

func (w workspace) Reading(path string, use func(tool.Path) (tool.Outcome, error)) (tool.Outcome, error) {
	return w.withPath(path, false, use)
}

func (w workspace) Writing(path string, use func(tool.Path) (tool.Outcome, error)) (tool.Outcome, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.withPath(path, true, use)
}

func (w workspace) withPath(path string, forWriting bool, use func(tool.Path) (tool.Outcome, error)) (tool.Outcome, error) {
	at, err := w.admit(path, forWriting)
	if err != nil {
		return tool.Outcome{Path: at.name}, err
	}
	defer at.close()
	out, err := use(at)
	out.Path = at.name
	return out, at.Explain(err)
}

// admit opens a path that a tool may use. Close the place unless there is an error.
func (w workspace) admit(path string, forWriting bool) (place, error) {
	lent, followed, err := w.followLoans(path, forWriting)
	if err != nil {
		return place{}, err
	}
	if lent.Folder != "" {
		return w.locateLent(lent, followed, path)
	}
	at, err := w.locate(followed, forWriting)
	if errors.Is(err, errOutside) && !forWriting {
		if outside, readable, err := w.locateOutside(followed); readable {
			return outside, err
		}
	}
	if err != nil {
		return at, err
	}
	if why := w.opts.Refuses(filepath.Join(w.realDir, at.real), forWriting); why != "" {
		at.close()
		return at, tool.DeniedError(why)
	}
	return at, nil
}

func (w workspace) RunCommand(ctx context.Context, script string, timeout time.Duration, limit int) (tool.Command, error) {
	if w.opts.Shell == nil {
		return tool.Command{}, errors.New("commands cannot be run here")
	}
	end, err := w.opts.BeginCommand(script)
	if err != nil {
		return tool.Command{}, fmt.Errorf("the command could not be run: %w", err)
	}
	output := newCapture(limit, w.opts.Mask, w.spills)
	screen := &cleaner{emit: output.add}
	exit, err := w.opts.Shell.Run(ctx, proc.Command{Script: script, Dir: w.opts.Dir, Timeout: timeout, Stdout: screen, Stderr: screen})
	end()
	screen.flush()
	output.finish()
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return tool.Command{Output: output, Interrupted: true}, nil
	case err != nil:
		return tool.Command{}, fmt.Errorf("the command could not be run: %w", err)
	}
	command := tool.Command{Output: output, ExitCode: exit.Code, TimedOut: exit.TimedOut, Signal: exit.Signal}
	if w.opts.Explain != nil {
		command.Denial = w.opts.Explain(output.kept(), exit.Code)
	}
	return command, nil
}

func (w workspace) Download(ctx context.Context, address string, maxBytes int64) (tool.Download, error) {
	if w.opts.Web == nil {
		return tool.Download{}, errors.New("there is no network here")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return tool.Download{}, err
	}
	request.Header.Set("User-Agent", "tenon")
	response, err := (&http.Client{Transport: w.opts.Web()}).Do(request)
	if refused, ok := errors.AsType[egress.RefusedError](err); ok {
		return tool.Download{}, tool.DeniedError(refused.Error())
	}
	if err != nil {
		return tool.Download{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes))
	contentType := cmp.Or(strings.ToLower(response.Header.Get("Content-Type")), http.DetectContentType(body))
	return tool.Download{Status: response.StatusCode, Address: response.Request.URL, ContentType: contentType, Body: body}, err
}

func (w workspace) CommandTimeout() time.Duration { return w.opts.CommandTimeout }
func (w workspace) Mask(text string) string       { return w.opts.Mask(text) }
func (workspace) Now() time.Time                  { return time.Now() }
func (workspace) Getenv(name string) string       { return os.Getenv(name) }
