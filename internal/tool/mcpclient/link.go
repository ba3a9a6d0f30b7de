package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/config"
)

const (
	// handshakeVersion is the last that begins with initialize. It is tried first, since older servers may ignore or die of any other opening.
	handshakeVersion = "2025-11-25"
	// codeRejected is the SDK's own, for a message that it could not deliver.
	codeRejected = -32005
)

// endpoint is the program or the address under a connection.
type endpoint interface {
	transport() mcp.Transport
	// describe adds to an error what else is known of its cause.
	describe(error) error
	close()
}

// link is one connection.
type link struct {
	endpoint
	session *mcp.ClientSession
	closing sync.Once
}

func (s *server) connect(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, s.StartTimeout)
	defer cancel()
	l, refused, err := s.open(ctx, handshakeVersion)
	if refused {
		if newest, _, err := s.open(ctx, ""); err == nil {
			return newest, nil
		}
	}
	return l, err
}

// open makes one attempt. refused is set if the server answered, and might take another version of the protocol.
func (s *server) open(ctx context.Context, version string) (l *link, refused bool, err error) {
	l = new(link)
	if len(s.Command) > 0 {
		l.endpoint, err = s.startProgram()
	} else {
		l.endpoint, err = s.newRemote()
	}
	if err != nil {
		return nil, false, err
	}
	// With no capabilities, a server can ask nothing of the user, the model or the files.
	client := mcp.NewClient(&mcp.Implementation{Name: "tenon", Version: s.options.Version}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	l.session, err = untilDone(ctx, func() (*mcp.ClientSession, error) {
		return client.Connect(ctx, l.transport(), &mcp.ClientSessionOptions{ProtocolVersion: version})
	})
	if err != nil {
		err = s.explainTimeout(ctx, err)
		l.close()
		return nil, refusalIn(err) != nil, l.describe(err)
	}
	return l, false, nil
}

// explainTimeout replaces an error that came of the start's time limit with one that names the setting.
func (s *server) explainTimeout(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return startTimeoutError(s.StartTimeout)
	}
	return err
}

// startTimeoutError says that a server was not ready in time. Its value is the time that it had.
type startTimeoutError time.Duration

func (e startTimeoutError) Error() string {
	return fmt.Sprintf("it was not ready within %s; if it is only slow, raise its start_timeout", time.Duration(e))
}

var errTooLarge = errors.New("it sent a message of more than 16 MiB")

// refusalIn returns the error that the server itself answered with, if it did.
func refusalIn(err error) *jsonrpc.Error {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code != codeRejected {
		return refusal
	}
	return nil
}

// ping returns nil if the server answers, be it only to say that it knows no ping.
func (l *link) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	_, err := untilDone(ctx, func() (any, error) { return nil, l.session.Ping(ctx, nil) })
	if refusal := refusalIn(err); refusal != nil && refusal.Code == jsonrpc.CodeMethodNotFound {
		return nil
	}
	return err
}

// lost reports whether the server has died or restarted; a busy one is not lost.
// It is asked before a call is sent, when connecting anew cannot make the call run twice.
func (l *link) lost(ctx context.Context) bool {
	err := l.ping(ctx)
	return err != nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
}

func (l *link) close() {
	l.closing.Do(func() {
		if l.session != nil {
			ctx, cancel := context.WithTimeout(context.Background(), grace)
			defer cancel()
			_, _ = untilDone(ctx, func() (any, error) { return nil, l.session.Close() }) // the endpoint ends it in any case
		}
		l.endpoint.close()
	})
}

// expand fills in the variables of a setting, each through escape if that is set.
func (s *server) expand(text string, escape func(string) string) (string, error) {
	return config.ExpandMCP(text, func(name string) (string, error) {
		value := s.options.Getenv(name)
		if name == config.MCPWorkspace {
			value = s.options.Workspace
		}
		if value == "" {
			return "", fmt.Errorf("its settings name the variable %s, which is not set; export it where tenon starts", name)
		}
		if escape != nil {
			value = escape(value)
		}
		return value, nil
	})
}
