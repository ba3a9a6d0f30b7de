//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	patience = 5 * time.Minute
	// summaryWanted is in Copilot CLI's request for a summary, which offers its tools like any other.
	summaryWanted = "create a detailed summary of the conversation"
)

// work is a number of shell turns that each print about that many bytes, which no other turn prints.
type work struct {
	turns, bytes int
	// whole is set where the time is to be taken with all of the history in the request.
	whole bool
}

func (w work) command(turn int) string {
	const first, lineBytes = 1_000_000, 8
	lines := max(w.bytes/lineBytes, 1)
	return fmt.Sprint("seq ", first+turn*lines, " ", first+(turn+1)*lines-1)
}

// trial is one agent doing one work, as the server saw it.
type trial struct {
	start time.Duration
	// turns are the times from each answer to the next request.
	turns                 []time.Duration
	firstBytes, lastBytes int
	memory                memory
	// shown counts the commands whose output came back.
	shown int
	// requests include those that the agent makes for itself.
	requests []*mt.Request
}

// site is an agent's home and project, which last from one trial to the next.
type site struct {
	agent
	program, root string
}

func newSite(a agent, folders string) (*site, error) {
	s := &site{agent: a}
	for _, folder := range filepath.SplitList(folders) {
		if path, err := exec.LookPath(filepath.Join(folder, a.args[0])); err == nil && s.program == "" {
			s.program = path
		}
	}
	if s.program == "" {
		return nil, errors.New("it is in no folder of -path; bench/run installs it")
	}
	var err error
	if s.root, err = os.MkdirTemp("", "tenon-bench-"); err != nil {
		return nil, err
	}
	setUp := exec.Command("sh", "-c", "mkdir home tmp project && cd project && echo A project. >README.md && git init -q && git add . && git -c user.name=bench -c user.email= commit -qm Start")
	setUp.Dir, setUp.Env = s.root, s.environment()
	return s, setUp.Run()
}

func (s *site) environment() []string {
	return []string{"HOME=" + s.root + "/home", "TMPDIR=" + s.root + "/tmp", "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "LANG=C.UTF-8"}
}

func (s *site) commandFor(url string, w work) (*exec.Cmd, error) {
	whole := ""
	if w.whole {
		whole = "[context]\nstale_after = 0\n"
	}
	fill := strings.NewReplacer("$U", url, "$K", mt.Key, "$W", whole)
	for name, text := range s.files {
		path := filepath.Join(s.root, "home", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill.Replace(text)), 0o600)); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(s.program, s.args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = s.root+"/project", s.environment(), &syscall.SysProcAttr{Setpgid: true}, time.Second
	for _, variable := range s.env {
		cmd.Env = append(cmd.Env, fill.Replace(variable))
	}
	return cmd, nil
}

// script plays the model, and takes the times.
type script struct {
	work
	agent agent
	mu    sync.Mutex
	trial trial
	// last is when the agent was started, and then when it was last answered.
	last time.Time
	turn int
	done chan struct{}
}

func (s *script) play(r *mt.Request) mt.Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.trial
	took := r.Received.Sub(s.last)
	hang := mt.Turn{Until: func() bool { return false }}
	t.requests = append(t.requests, r)
	switch {
	case len(r.Tools) == 0:
		return mt.Say("{}")
	case strings.Contains(r.LastText(), summaryWanted):
		return mt.Say("Commands were run, and more are to come.")
	case s.turn > s.turns:
		return hang
	case s.turn == 0:
		t.start = took
		t.firstBytes = len(r.Body)
	default:
		t.turns = append(t.turns, took)
		t.lastBytes = len(r.Body)
	}
	if s.turn > 0 && s.showsOutput(r) {
		t.shown++
	}
	r.Body = nil
	r.Messages = nil
	s.turn++
	if s.turn > s.turns {
		close(s.done)
		return hang
	}
	s.last = time.Now()
	return s.agent.shell(s.command(s.turn - 1))
}

// showsOutput looks for the last number of the last command in its result.
func (s *script) showsOutput(r *mt.Request) bool {
	results := r.LastResults()
	return len(results) > 0 && !results[0].Failed && strings.Contains(results[0].Text, strings.Fields(s.command(s.turn - 1))[2])
}

// try ends the agent while it waits for the answer after the last turn.
func (s *site) try(w work) (trial, error) {
	model := &script{work: w, agent: s.agent, done: make(chan struct{})}
	server, err := mt.Start(model.play, mt.Options{Discard: true})
	if err != nil {
		return trial{}, err
	}
	cmd, err := s.commandFor(server.URL(), w)
	var complaints bytes.Buffer
	if err == nil {
		cmd.Stderr, model.last = &complaints, time.Now()
		err = cmd.Start()
	}
	if err != nil {
		server.Close()
		return trial{}, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	var used memory
	select {
	case <-model.done:
		used = memoryOf(cmd.Process.Pid)
	case <-time.After(patience):
	case err := <-exited:
		exited <- err
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may be gone
	<-exited
	server.Close()
	t := model.trial
	// After a compaction a request may lack the newest result.
	t.memory = used
	if used.peak == 0 || t.shown < w.turns*9/10 {
		return t, fmt.Errorf("it did %d of %d turns, and showed the output of %d: %.300v %s", len(t.turns), w.turns, t.shown, server.Refusals(), tail(complaints.String()))
	}
	return t, nil
}

func tail(text string) string { return text[max(0, len(text)-400):] }
