package acp

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/site"
)

// session is a conversation. Its id is that of its first run. A run's blueprint and images
// are fixed at its start, so a new mode or image begins another, whose id ends in -2, -3 and so on.
type session struct {
	*agent
	id      sdk.SessionId
	dir     string
	servers map[string]config.MCPServer
	modes   []*blueprint.Blueprint
	// mode names a blueprint. It may change during a prompt, so it is read and written under agent.mu.
	mode string

	// busy is a lock that is taken while a prompt is answered. It protects the fields below.
	busy chan struct{}
	// runs is the number of the conversation's runs that the transcript has shown, whole or in part.
	runs       int
	transcript *transcript
}

// runID returns the id of the conversation's nth run, counting from 1.
func (s *session) runID(n int) string {
	if n == 1 {
		return string(s.id)
	}
	return fmt.Sprintf("%s-%d", s.id, n)
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id, err := a.Host.Runtime.Store.NewID()
	if err != nil {
		return sdk.NewSessionResponse{}, asRequestError(err)
	}
	s, options, err := a.open(sdk.SessionId(id), req.Cwd, req.McpServers)
	if err != nil {
		return sdk.NewSessionResponse{}, asRequestError(err)
	}
	// Detached tells the check that a person will be there to answer questions.
	options.Detached = true
	if err := run.Check(ctx, a.Host.Runtime, s.modes[0], options); err != nil {
		return sdk.NewSessionResponse{}, asRequestError(err)
	}
	return sdk.NewSessionResponse{SessionId: s.id, Modes: a.register(s)}, nil
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	s, _, err := a.open(req.SessionId, req.Cwd, req.McpServers)
	if err == nil {
		err = s.load(ctx)
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, asRequestError(err)
	}
	return sdk.LoadSessionResponse{Modes: a.register(s)}, nil
}

func (a *agent) open(id sdk.SessionId, cwd string, servers []sdk.McpServer) (s *session, options run.Options, err error) {
	s = &session{agent: a, id: id, busy: make(chan struct{}, 1)}
	s.transcript = &transcript{stateDir: a.Host.Runtime.Store.Dir, send: s.send}
	if s.dir, err = resolveFolder(cwd); err != nil {
		return nil, options, err
	}
	if s.servers, err = readServers(servers); err != nil {
		return nil, options, err
	}
	if options, err = s.options(); err != nil {
		return nil, options, err
	}
	if s.modes, err = a.Blueprints(options.Settings); err != nil {
		return nil, options, err
	}
	s.mode = s.modes[0].Name
	return s, options, nil
}

func resolveFolder(cwd string) (string, error) {
	dir, err := filepath.EvalSymlinks(cwd)
	if err != nil || !filepath.IsAbs(cwd) {
		return "", refuse(codeParams, "cwd must be the absolute path of a folder that exists, and is %q", cwd)
	}
	return dir, nil
}

// load shows a stored conversation from its start.
func (s *session) load(ctx context.Context) error {
	id := string(s.id)
	has, err := s.Host.Runtime.Store.Has(id)
	switch {
	case err != nil:
		return err
	case !has || store.IsLoop(id):
		return refuse(codeMissing, "there is no conversation %q; one is stored from its first prompt until tenon gc removes it", id)
	}
	first, err := s.Host.Runtime.Store.At(id, 1)
	if err != nil {
		return err
	}
	started, ok := first.Event.Body.(*event.RunStarted)
	if !ok || started.Lane != nil {
		return refuse(codeParams, "run %s belongs to a loop; see tenon board", id)
	}
	if started.Folder() != s.dir {
		return refuse(codeParams, "conversation %s is about %s; open that folder to go on with it", id, started.Folder())
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	s.mode = s.transcript.started.Blueprint
	return nil
}

// catchUp shows the stored events that the editor has not seen, such as those of `tenon msg` in a terminal.
func (s *session) catchUp(ctx context.Context) error {
	for n := max(s.runs, 1); ; n++ {
		id := s.runID(n)
		after := int64(0)
		if has, err := s.Host.Runtime.Store.Has(id); err != nil || !has {
			return err
		}
		if n == s.runs {
			after = s.transcript.seq
		}
		unseen, err := s.Host.Runtime.Store.Page(id, after)
		if err != nil {
			return err
		}
		if len(unseen) > 0 {
			if err := s.replay(ctx, id, after); err != nil {
				return err
			}
		}
		s.runs = n
	}
}

func (s *session) replay(ctx context.Context, id string, after int64) error {
	options, err := s.Host.ResumeOptions(id, host.Resumption{Dir: s.dir})
	if err != nil {
		return err
	}
	s.addServers(&options)
	options.Settings.Sandbox.Off = true // only the secrets are wanted
	guard, err := site.NewGuard(ctx, s.Host.Runtime.Machine, options.Settings, options.Providers)
	if err != nil {
		return err
	}
	s.transcript.secrets = guard.Masker
	return s.Host.Runtime.Store.Each(id, after, func(r store.Record) error {
		s.transcript.add(r.Event)
		return nil
	})
}

// options returns the options of a new run in the session's folder.
func (s *session) options() (run.Options, error) {
	options, err := s.Host.Options(host.Scope{Dir: s.dir})
	s.addServers(&options)
	return options, err
}

// addServers adds the editor's MCP servers. The user's own table of the same name wins, as it may offer fewer tools.
func (s *session) addServers(options *run.Options) {
	servers := maps.Clone(s.servers)
	maps.Copy(servers, options.Settings.MCP)
	options.Settings.MCP = servers
}

func (s *session) send(update sdk.SessionUpdate) {
	// Updates go on after a cancel. If the editor is gone, the end of its input stops the run.
	_ = s.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: s.id, Update: update})
}

// register makes a session ready for prompts, and returns its modes.
func (a *agent) register(s *session) *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.mode)}
	for _, b := range s.modes {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(b.Name), Name: b.Name, Description: &b.Description})
	}
	if s.blueprint(s.mode) == nil {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: state.CurrentModeId, Name: s.mode})
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
	return state
}

// blueprint returns the blueprint of a mode, or nil if it is not on offer. A run that was started from a terminal may have such a mode.
func (s *session) blueprint(mode string) *blueprint.Blueprint {
	if i := slices.IndexFunc(s.modes, func(b *blueprint.Blueprint) bool { return strings.EqualFold(b.Name, mode) }); i >= 0 {
		return s.modes[i]
	}
	return nil
}

func (a *agent) find(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, refuse(codeMissing, "conversation %q is not open; begin with session/new or session/load", id)
}

func (a *agent) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	s, err := a.find(req.SessionId)
	if err != nil {
		return sdk.SetSessionModeResponse{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if b := s.blueprint(string(req.ModeId)); b != nil {
		s.mode = b.Name
	} else if string(req.ModeId) != s.mode {
		err = s.refuseMode(string(req.ModeId))
	}
	return sdk.SetSessionModeResponse{}, err
}

func (s *session) refuseMode(mode string) error {
	var names []string
	for _, b := range s.modes {
		names = append(names, b.Name)
	}
	return refuse(codeParams, "no run can begin in mode %q; choose one of: %s", mode, strings.Join(names, ", "))
}
