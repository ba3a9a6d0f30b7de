package mcpclient

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
)

const (
	// maxTools leaves space for tenon's own below the 128 that OpenAI takes.
	maxTools = 100
	// maxListed bounds the tools that are read from a server, whose pages may never end.
	maxListed      = 2000
	maxName        = 64
	maxDescription = 2 << 10
	maxSchema      = 16 << 10
	// maxTotal bounds all descriptions and schemas together, which every request carries.
	maxTotal = 128 << 10
	// maxWarned is how many tools a warning names.
	maxWarned = 5
)

// Listing is a server's tools as a model can be given them.
type Listing struct {
	event.MCPListed
	// Warnings say what was left out, and why.
	Warnings []string
}

// List asks the named servers for their tools, all at once. known are tools from before, whose names and share of the limits are taken.
func (s *Servers) List(ctx context.Context, names []string, known []event.MCPTool) []Listing {
	listings := make([]Listing, len(names))
	found := make([][]*mcp.Tool, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() {
			err := errors.New("it is not in the settings")
			if server := s.byName[name]; server != nil {
				found[i], err = server.list(ctx)
			}
			listings[i].Server = name
			if err != nil {
				listings[i].Error = cut(s.options.Mask(err.Error()), maxDescription)
			}
		})
	}
	asking.Wait()
	c := catalog{mask: s.options.Mask, taken: map[string]bool{}}
	for _, t := range known {
		c.take(t)
	}
	for i := range listings {
		if listings[i].Error == "" {
			c.fill(&listings[i], s.byName[names[i]], found[i])
		}
	}
	return listings
}

func (s *server) list(ctx context.Context) ([]*mcp.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, s.StartTimeout)
	defer cancel()
	l, _, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	tools, err := untilDone(ctx, func() (tools []*mcp.Tool, err error) {
		for t, err := range l.session.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			tools = append(tools, t)
			if len(tools) > maxListed {
				return nil, listError(fmt.Sprintf("it lists more than %d tools", maxListed))
			}
		}
		return tools, nil
	})
	if err == nil {
		return tools, nil
	}
	err = s.explainTimeout(ctx, err)
	s.drop(l)
	if errors.As(err, new(listError)) {
		return nil, err
	}
	return nil, l.describe(err)
}

// listError is a fault in the list itself, and not in the connection.
type listError string

func (e listError) Error() string { return string(e) }

// offers reports whether the settings let a tool through.
func (s *server) offers(own string) bool {
	return len(s.Tools) == 0 || slices.ContainsFunc(s.Tools, func(name string) bool { return strings.EqualFold(name, own) })
}

// catalog names tools and keeps them within the limits, across all servers.
type catalog struct {
	mask  func(string) string
	taken map[string]bool
	size  int
}

func (c *catalog) take(t event.MCPTool) {
	c.taken[naming.MCPKey(t.Name)] = true
	c.size += len(t.Description) + len(t.Schema)
}

func (c *catalog) fill(l *Listing, s *server, found []*mcp.Tool) {
	leftOut := map[string][]string{}
	var reasons []string
	leave := func(name string, why error) {
		if leftOut[why.Error()] == nil {
			reasons = append(reasons, why.Error())
		}
		leftOut[why.Error()] = append(leftOut[why.Error()], fmt.Sprintf("%.64q", c.mask(name)))
	}
	for _, name := range s.Tools {
		if !slices.ContainsFunc(found, func(t *mcp.Tool) bool { return strings.EqualFold(name, t.Name) }) {
			leave(name, errors.New("the server has no such tool; tenon doctor lists those that it has"))
		}
	}
	// A server may list in any order, and runs share a cached prefix only if theirs is the same.
	slices.SortStableFunc(found, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	for _, own := range slices.CompactFunc(found, func(a, b *mcp.Tool) bool { return a.Name == b.Name }) {
		if !s.offers(own.Name) {
			continue
		}
		if t, err := c.admit(l.Server, own); err != nil {
			leave(own.Name, err)
		} else {
			l.Tools = append(l.Tools, t)
		}
	}
	for _, why := range reasons {
		names := leftOut[why]
		if len(names) > maxWarned {
			names = append(names[:maxWarned], fmt.Sprintf("and %d more", len(names)-maxWarned))
		}
		l.Warnings = append(l.Warnings, fmt.Sprintf("left out %s: %s.", strings.Join(names, ", "), why))
	}
}

func (c *catalog) admit(server string, own *mcp.Tool) (event.MCPTool, error) {
	t := event.MCPTool{Server: server, Own: own.Name, ReadOnly: own.Annotations != nil && own.Annotations.ReadOnlyHint}
	schema, err := portableSchema(own.InputSchema)
	if err != nil {
		return t, err
	}
	t.Name = c.name(server, own.Name)
	t.Schema = json.RawMessage(c.mask(string(schema)))
	t.Description = cut(c.mask(cmp.Or(strings.TrimSpace(own.Description), own.Title, own.Name)), maxDescription)
	switch {
	case own.Name == "" || c.mask(own.Name) != own.Name || !json.Valid(t.Schema):
		return t, errors.New("its name or schema cannot be stored")
	case len(t.Schema) > maxSchema:
		return t, errSchemaSize
	case len(c.taken) >= maxTools || c.size+len(t.Description)+len(t.Schema) > maxTotal:
		return t, fmt.Errorf("a run has at most %d MCP tools, with %d KiB of descriptions and schemas; choose with tools = [...] in the server's table", maxTools, maxTotal>>10)
	}
	c.take(t)
	return t, nil
}

// name is SERVER__TOOL. One that is too long or taken ends in a hash of the real one.
func (c *catalog) name(server, own string) string {
	whole := naming.MCPLabel(server) + "__" + naming.MCPWord(own)
	name := whole
	for n := 0; len(name) > maxName || c.taken[naming.MCPKey(name)]; n++ {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", server, own, n))
		name = fmt.Sprintf("%.*s_%x", maxName-7, whole, sum[:3])
	}
	return name
}

func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len("…")], "") + "…"
}
