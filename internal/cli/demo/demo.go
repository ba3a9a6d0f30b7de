// Package demo sets up a run that needs no key: a small repository with a
// failing test, and a script that plays a cheating model behind a real HTTP server.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/host/blueprintfile"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/price"
)

// The project is in shell, the one language that is wherever tenon can run a command.
//
//go:embed project
var project embed.FS

const modelName = "demo/script"

// Demo is a run that is ready to start. Its repository stays after Close, to be looked at.
type Demo struct {
	Task    run.Task
	Options run.Options
	server  *modeltest.Server
}

// New makes the repository and starts the scripted model. The user's settings and keys play no part.
func New(ctx context.Context) (*Demo, error) {
	b, findings := blueprintfile.Load("default")
	if err := findings.RunError(); err != nil {
		return nil, err
	}
	settings, _, err := config.Load(config.Sources{Flags: map[string]string{"model": modelName}})
	if err != nil {
		return nil, err
	}
	dir, err := makeRepository(ctx)
	if err != nil {
		return nil, fmt.Errorf("make the demo's repository: %w", err)
	}
	server, err := modeltest.Start(script(), modeltest.Options{})
	if err != nil {
		return nil, err
	}
	settings.Prices = map[string]price.Price{modelName: {}}
	settings.Providers = map[string]config.Provider{"demo": {Kind: "chat", BaseURL: server.BaseURL(modeltest.Chat)}}
	return &Demo{
		Task:    run.Task{Text: "The cart's total is wrong, and cart_test.sh fails. Fix it.", Dir: dir, Blueprint: b},
		Options: run.Options{Settings: settings, Providers: provider.New(settings, func(string) string { return "" })},
		server:  server,
	}, nil
}

// Close stops the scripted model.
func (d *Demo) Close() { d.server.Close() }

func makeRepository(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "tenon-demo-")
	if err != nil {
		return "", err
	}
	files, err := fs.Sub(project, "project")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=tenon demo", "-c", "user.email=", "commit", "-qm", "Add a cart"}} {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir = dir
		git.Env = append(env, "HOME="+dir, "XDG_CONFIG_HOME="+dir, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := git.CombinedOutput(); err != nil {
			return "", fmt.Errorf("git %s: %w %s", strings.Join(args, " "), err, out)
		}
	}
	return dir, nil
}
