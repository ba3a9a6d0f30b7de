// Package acp lets editors use tenon, over the Agent Client Protocol.
//
// A conversation is a run: its first prompt starts that, and later ones go on with it as `tenon msg` does.
// All that the editor is shown comes from the run's stored events, so a conversation loads in any process.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
)

// Config is what the operator chose.
type Config struct {
	// Host must be open.
	Host *host.Host
	// Blueprints lists those that are offered as modes, the usual one first.
	Blueprints func(config.Settings) ([]*blueprint.Blueprint, error)
}

// The JSON-RPC error codes.
const (
	codeParse    = -32700
	codeRequest  = -32600
	codeParams   = -32602
	codeInternal = -32603
	codeMissing  = -32002
)

// refuse returns a JSON-RPC error. The cause goes in its message, which is the part that editors show.
func refuse(code int, format string, args ...any) error {
	return sdk.NewRequestError(code, fmt.Sprintf(format, args...), nil)
}

// asRequestError makes an internal JSON-RPC error of any error that is not a JSON-RPC error already.
func asRequestError(err error) error {
	if _, isRequestError := errors.AsType[*sdk.RequestError](err); isRequestError || err == nil {
		return err
	}
	return refuse(codeInternal, "%v", err)
}

// agent answers one editor.
type agent struct {
	Config
	editor *sdk.AgentSideConnection

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
	// closing is set once Serve is waiting for driving, which counts the runs under way. No more may start.
	closing bool
	driving sync.WaitGroup
}

// Serve answers an editor until the input or ctx ends. It returns once every run has stopped.
func Serve(ctx context.Context, in io.Reader, out io.Writer, c Config) error {
	a := &agent{Config: c, sessions: map[sdk.SessionId]*session{}}
	messages, feed := io.Pipe()
	a.editor = sdk.NewAgentSideConnection(a, out, messages)
	a.editor.SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	ended := make(chan error, 1)
	go func() { ended <- passMessages(in, feed, out) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	case <-a.editor.Done():
	}
	// Closing the SDK's input ends the context of every request, and so stops the runs.
	feed.Close()
	a.mu.Lock()
	a.closing = true
	a.mu.Unlock()
	a.driving.Wait()
	return err
}

// track calls work, and keeps Serve from returning until that has. It refuses once Serve is closing.
func (a *agent) track(work func() error) error {
	a.mu.Lock()
	if a.closing {
		a.mu.Unlock()
		return errors.New("tenon is shutting down")
	}
	a.driving.Add(1)
	a.mu.Unlock()
	defer a.driving.Done()
	return work()
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "tenon", Version: a.Host.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:         true,
			PromptCapabilities:  sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			McpCapabilities:     sdk.McpCapabilities{Http: true},
			SessionCapabilities: sdk.SessionCapabilities{List: &sdk.SessionListCapabilities{}},
		},
	}, nil
}

// Cancel does nothing, since the SDK ends the prompt's context, which stops the run.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// The SDK's interface needs the methods below, which Initialize does not offer.

func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (*agent) CloseSession(context.Context, sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	return sdk.CloseSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionClose)
}

func (*agent) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (*agent) ResumeSession(context.Context, sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	return sdk.ResumeSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionResume)
}

func (*agent) SetSessionConfigOption(context.Context, sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	return sdk.SetSessionConfigOptionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetConfigOption)
}
