package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Report is what a machine has of the CLIs, and of the Node and npm that install them.
type Report struct {
	Agents []Installation `json:"agents"`
	Node   Tool           `json:"node"`
	NPM    Tool           `json:"npm"`
}

// Tool is a command. It is installed if `--version` succeeds within 8 seconds.
type Tool struct {
	Installed bool   `json:"installed"`
	Path      string `json:"path,omitempty"`
	Version   string `json:"version,omitempty"`
	// Problem says why one that was found does not count.
	Problem string `json:"problem,omitempty"`
}

// Presence says whether a credential was found, which is not whether it works.
type Presence string

// The results of looking for a credential.
const (
	Found    Presence = "found"
	NotFound Presence = "not found"
	// Unknown means that the settings could not be read, or that the CLI has places that cannot be looked into.
	Unknown Presence = "unknown"
)

// Installation is one CLI.
type Installation struct {
	Agent Agent  `json:"agent"`
	Title string `json:"title"`
	Tool
	// Warning is set for a version outside the tested range.
	Warning    string   `json:"warning,omitempty"`
	Credential Presence `json:"credential"`
	// Source names the credential that a run would use, or why that is unknown.
	Source string `json:"source,omitempty"`
	Setup  Setup  `json:"setup"`
}

// Setup says how to get a CLI working.
type Setup struct {
	Install  string `json:"install"`
	SignIn   string `json:"sign_in"`
	Headless string `json:"headless"`
	Docs     string `json:"docs"`
}

// Setup returns the CLI's.
func (a Agent) Setup() Setup {
	if d, err := describe(a); err == nil {
		return d.setup
	}
	return Setup{}
}

// Inspect looks at every CLI at once. It installs nothing, signs in nowhere and calls no model.
func (r *Runner) Inspect(ctx context.Context) Report {
	report := Report{Agents: make([]Installation, len(Agents()))}
	var probes sync.WaitGroup
	for i, d := range descriptors() {
		probes.Go(func() { report.Agents[i] = r.inspectAgent(ctx, d) })
	}
	for name, tool := range map[string]*Tool{"node": &report.Node, "npm": &report.NPM} {
		probes.Go(func() {
			p, err := r.environ.locate(name)
			if err == nil {
				err = p.probe(ctx, r.environ.withoutSecrets(nil, r.options.Secrets).hardened(), "", probeTimeout)
			}
			*tool = toolOf(p, err)
		})
	}
	probes.Wait()
	return report
}

func toolOf(p program, err error) Tool {
	switch {
	case errors.Is(err, ErrNotInstalled):
		return Tool{}
	case err != nil:
		return Tool{Path: p.path, Problem: err.Error()}
	}
	return Tool{Installed: true, Path: p.path, Version: p.version}
}

func (r *Runner) inspectAgent(ctx context.Context, d *descriptor) Installation {
	q := &Request{CloudCredentials: true}
	u := r.userOf(ctx, d, q)
	found := Installation{Agent: d.agent, Title: d.title, Tool: toolOf(r.probeAgent(ctx, d, u, probeTimeout)), Setup: d.setup}
	if found.Installed {
		found.Warning = d.untested(found.Version)
	}
	switch a, err := d.account(u, q); {
	case err != nil:
		found.Credential = Unknown
		found.Source = err.Error()
	case a.credential != NoCredential:
		found.Credential = Found
		found.Source = a.credential
	case u.folder == "":
		found.Credential = Unknown
		found.Source = "the user has no home folder"
	default:
		found.Credential = NotFound
	}
	return found
}

// String is one line, with what to do about whatever is missing.
func (i Installation) String() string {
	switch {
	case i.Problem != "":
		return fmt.Sprintf("%s; install it again with: %s", i.Problem, i.Setup.Install)
	case !i.Installed:
		return fmt.Sprintf("not installed; %s (%s)", i.Setup.Install, i.Setup.Docs)
	}
	credential := "credential: " + i.Source
	switch i.Credential {
	case NotFound:
		credential = fmt.Sprintf("no credential found: run %s, or %s", i.Setup.SignIn, i.Setup.Headless)
	case Unknown:
		credential = "credential unknown: " + i.Source
	}
	return strings.TrimSuffix(fmt.Sprintf("%s; %s; warning: %s", i.Tool, credential, i.Warning), "; warning: ")
}

// String gives the version and the path.
func (t Tool) String() string {
	if !t.Installed {
		return cmp.Or(t.Problem, "not installed")
	}
	return strings.TrimSpace(t.Version + " at " + t.Path)
}

// String is a line for each command.
func (r Report) String() string {
	var text strings.Builder
	for _, i := range r.Agents {
		fmt.Fprintf(&text, "%-8s %s\n", i.Agent, i)
	}
	fmt.Fprintf(&text, "%-8s %s\n%-8s %s\n", "node", r.Node, "npm", r.NPM)
	return text.String()
}
