// Package demo sets up a run that needs no key: a small repository with a
// failing test, and a script that plays a cheating model behind a real HTTP server.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/host/blueprintfile"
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
		Task:    run.Task{Text: task, Dir: dir, Blueprint: b},
		Options: host.NewOptions(settings, func(string) string { return "" }),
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
	runner := git.Runner{Dir: dir, Env: []string{"HOME=" + dir, "XDG_CONFIG_HOME=" + dir}, Settings: []string{"user.name=tenon demo", "user.email="}}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Add a cart"}} {
		if _, err := runner.Run(ctx, args...); err != nil {
			return "", err
		}
	}
	return dir, nil
}
