// Package mcpclient uses the tools of MCP servers, over stdio and streamable HTTP.
//
//	servers := mcpclient.New(options) // starts nothing
//	defer servers.Close()
//	listings := servers.List(ctx, names, nil)
//	reply := servers.Call(ctx, listings[0].Tools[0], args)
//
// Whatever a server does, each method returns within its time limit. A call is sent at most once.
package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/tool"
)

const (
	defaultStartTimeout = 30 * time.Second
	defaultCallTimeout  = 2 * time.Minute
	// grace is how long a server has to answer a ping, and to leave when it is told to.
	grace = time.Second
	// maxMessage bounds what a server may send at once.
	maxMessage = 16 << 20
)

// Options say which servers there are and how to start them.
type Options struct {
	Servers map[string]config.MCPServer
	Getenv  func(string) string
	Paths   config.Paths
	// Workspace is what ${WORKSPACE} stands for.
	Workspace string
	Version   string
	// Mask hides secrets in all that List returns, and in what a program printed.
	Mask func(string) string
}

// Servers has the connections of one run. It is safe for concurrent use.
type Servers struct {
	options Options
	byName  map[string]*server
}

// server keeps at most one connection.
type server struct {
	config.MCPServer
	options *Options

	mu   sync.Mutex
	link *link
	// used is set once there has been a connection, whose state a new one lacks.
	used bool
}

// New returns Servers with no connection yet.
func New(o Options) *Servers {
	s := &Servers{options: o, byName: map[string]*server{}}
	for name, table := range o.Servers {
		table.Timeout = cmp.Or(table.Timeout, defaultCallTimeout)
		table.StartTimeout = cmp.Or(table.StartTimeout, defaultStartTimeout)
		s.byName[name] = &server{MCPServer: table, options: &s.options}
	}
	return s
}

// Close ends every connection and every process, once no other method is running. A nil *Servers has none.
func (s *Servers) Close() {
	if s == nil {
		return
	}
	var closing sync.WaitGroup
	for _, server := range s.byName {
		if l := server.link; l != nil {
			closing.Go(func() { server.drop(l) })
		}
	}
	closing.Wait()
}

// Call runs a tool. Any failure is a reply that says whether the call may have had its effect.
func (s *Servers) Call(ctx context.Context, t event.MCPTool, args json.RawMessage) tool.Reply {
	server := s.byName[t.Server]
	if server == nil {
		return failure("Not run: MCP server %s is no longer in the user's settings. Do without its tools.", t.Server)
	}
	if !server.offers(t.Own) {
		return failure("Not run: the user's settings no longer list this tool of MCP server %s. Do without it.", t.Server)
	}
	l, again, err := server.connection(ctx)
	if err != nil {
		return failure("Not run: MCP server %s cannot be reached: %v", t.Server, err)
	}
	limited, cancel := context.WithTimeout(ctx, server.Timeout)
	defer cancel()
	result, err := untilDone(limited, func() (*mcp.CallToolResult, error) {
		return l.session.CallTool(limited, &mcp.CallToolParams{Name: t.Own, Arguments: args})
	})
	if err != nil {
		return server.explain(ctx, l, t.Server, err, limited.Err() != nil)
	}
	reply := replyOf(result)
	if again {
		reply.Parts = append(reply.Parts, tool.Part{Text: "[This is a new connection to the server, which may have forgotten earlier calls.]"})
	}
	return reply
}

// explain says why a call gave no result, and lets go of a server that no longer answers.
func (s *server) explain(ctx context.Context, l *link, name string, err error, late bool) tool.Reply {
	const unknown = "Its effect is unknown, and it was not sent again; check the state before you repeat it."
	if ctx.Err() != nil {
		return failure("Interrupted: the run was stopped during this call. %s", unknown)
	}
	alive := l.ping(ctx) == nil
	if !alive {
		s.drop(l)
	}
	switch refusal := refusalIn(err); {
	case late:
		return failure("MCP server %s did not answer within %s, so the call was cancelled. %s", name, s.Timeout, unknown)
	case alive && refusal != nil:
		return failure("MCP server %s answered with error %d: %s", name, refusal.Code, refusal.Message)
	default:
		return failure("The call was cut off: MCP server %s failed: %v\n%s The next call connects anew if need be.", name, l.describe(err), unknown)
	}
}

func failure(format string, args ...any) tool.Reply {
	return tool.Reply{Parts: []tool.Part{{Text: fmt.Sprintf(format, args...)}}, Failed: true}
}

// connection returns the open one, or else a new one. again is set if that follows one that was lost.
func (s *server) connection(ctx context.Context) (l *link, again bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	if s.link != nil {
		if !s.link.lost(ctx) {
			return s.link, false, nil
		}
		s.link.close()
	}
	s.link, err = s.connect(ctx)
	if err != nil {
		return nil, false, err
	}
	again = s.used
	s.used = true
	return s.link, again, nil
}

func (s *server) drop(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.close()
	if s.link == l {
		s.link = nil
	}
}

// untilDone returns when ctx ends even if work does not, as a write to a server that has stopped reading would not.
// Closing the connection then ends the work.
func untilDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
