// Package mcpserver offers tenon's verify to other agents, over the Model Context Protocol.
// The tool takes no arguments: whoever is judged has no say in how.
package mcpserver

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report"
)

const (
	description = "Judge the change in this repository's working tree by its tests. The old and the new tests are run on the old and " +
		"the new code, in sandboxed copies, so no file is changed. Call it before you say that work is done. " +
		"The verdict is proven (a test fails without the change, and tests notice a fault in each changed function), " +
		"partial (the same, but some changed function is untested), clean (tests pass, but none tells old from new and notices a fault), " +
		"suspect (a test was removed, skipped, weakened or special-cased), failed, or unverified (no tests could be run). " +
		"If passes is false, mend the findings and call it again. Mend hollow tests and untested functions in any case."
	flagsNote = "\nFlags are the user's to give, to tenon mcp; this tool takes none. If a finding is what the task asks for, tell the user.\n"
)

// Verify judges the working tree. It may tell of its steps from any goroutine.
type Verify func(ctx context.Context, progress func(step string)) (report.Report, error)

type result struct {
	Passes  bool          `json:"passes" jsonschema:"whether the change gets through, as tenon verify says with exit code 0"`
	Verdict event.Verdict `json:"verdict" jsonschema:"proven, partial, clean, suspect, failed or unverified"`
	Base    string        `json:"base" jsonschema:"what the working tree was compared with"`
	Files   int           `json:"files" jsonschema:"how many files differ from the base"`
	Proof   event.Proof   `json:"proof" jsonschema:"the findings, the counts, the strength and the checks, as tenon verify --json prints them"`
}

type server struct {
	verify Verify
	// connected is a context that ends with the connection.
	connected context.Context
	// checking is a lock that lets one call at a time run checks. calls counts all calls that are under way.
	checking chan struct{}
	calls    sync.WaitGroup
}

// Serve answers until the input or ctx ends, and returns once no check is running.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, verify Verify) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	s := &server{verify: verify, connected: ctx, checking: make(chan struct{}, 1)}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "tenon", Version: version}, nil)
	mcp.AddTool(protocol, &mcp.Tool{
		Name: "verify", Title: "Verify the change", Description: description,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
	}, s.call)
	err := protocol.Run(ctx, &mcp.IOTransport{Reader: input{in, end}, Writer: output{out}})
	ended := ctx.Err() != nil
	end()
	s.calls.Wait()
	if ended {
		return nil
	}
	return err
}

func (s *server) call(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, *result, error) {
	s.calls.Add(1)
	defer s.calls.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.connected, cancel)()
	progress, stop := reportProgress(ctx, req)
	defer stop()
	select {
	case s.checking <- struct{}{}:
		defer func() { <-s.checking }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	r, err := s.verify(ctx, progress)
	if err != nil {
		return nil, nil, err
	}
	text, err := r.Render(report.Text, false)
	if !r.Passes() {
		text = append(text, flagsNote...)
	}
	content := []mcp.Content{&mcp.TextContent{Text: string(text)}}
	return &mcp.CallToolResult{Content: content}, &result{r.Passes(), r.Proof.Verdict, r.Base, r.Files, *r.Proof}, err
}

// input is the client's stream. It calls ended when the client closes it, which cancels the calls under way.
type input struct {
	io.Reader
	ended func()
}

func (i input) Read(p []byte) (int, error) {
	n, err := i.Reader.Read(p)
	if err != nil {
		i.ended()
	}
	return n, err
}

func (input) Close() error { return nil }

type output struct{ io.Writer }

func (output) Close() error { return nil }
