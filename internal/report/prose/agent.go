package prose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

func describeAgent(a event.AgentInfo) string {
	if a.Credential == "" {
		return Line(a.Agent, lineWidth)
	}
	return Line(fmt.Sprintf("%s, credential: %s", strings.TrimSpace(a.Agent+" "+a.Version), a.Credential), lineWidth)
}

// agentSetupLines returns a line for each coding CLI or model, with its credential and the stages
// that it works. It is empty if no stage uses a CLI.
func agentSetupLines(setup event.Setup) (lines string) {
	if len(setup.Agents) == 0 {
		return ""
	}
	stages := map[string][]string{}
	var order []string
	for _, stage := range slices.Sorted(maps.Keys(setup.Models)) {
		who := "built-in engine, with the API key or server of " + strings.Join(setup.Models[stage], ", ")
		if a, driven := setup.Agents[stage]; driven {
			who = describeAgent(a)
			if _, model, named := strings.Cut(strings.Join(setup.Models[stage], ""), "/"); named {
				who += ", model: " + model
			}
		}
		stages[who] = append(stages[who], stage)
		if len(stages[who]) == 1 {
			order = append(order, who)
		}
	}
	for _, who := range order {
		lines += "\n  " + Line(strings.Join(stages[who], ", ")+": "+who, 4*lineWidth)
	}
	return lines
}

func (l *Log) agentLines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.AgentRequested:
		if b.Conversation != "" {
			return l.Style.Dim(l.text("agent "+b.Agent+", resuming "+b.Conversation, "  "))
		}
		return l.Style.Dim(l.text("agent "+b.Agent, "  "))
	case *event.UsageReported:
		if b.CostUSD == nil && !slices.Contains(l.unpriced, b.Model) {
			l.unpriced = append(l.unpriced, b.Model)
			return l.warning(unpricedWarning(b.Model, "", b.AssumedUSD > 0))
		}
	case *event.Diagnostic:
		if b.Severity == event.Warning && b.Key != l.lastWarningKey {
			l.lastWarningKey = b.Key
			return l.warning(strings.TrimSuffix(b.Summary+"; to mend it: "+b.Remedy, "; to mend it: "))
		}
		if l.Full {
			return l.Style.Dim(l.text(b.Code+": "+b.Summary, "  "))
		}
	case *event.UnknownFrame:
		if l.Full {
			return l.Style.Dim(l.text("unknown frame: "+b.Sample, "  "))
		}
	case *event.SilenceNoticed:
		if b.Level == "suspicious" {
			return l.warning(fmt.Sprintf("The CLI has been silent for %.0f seconds.", b.Seconds))
		}
	case *event.AgentEnded:
		if b.Outcome != event.AgentCompleted {
			return l.warning(strings.TrimSuffix(fmt.Sprintf("%s %s (%s): %s", b.Agent, b.Outcome, b.Cause, b.Detail), ": "))
		}
	}
	return ""
}

func agentsRow(r event.Receipt) string {
	var lines []string
	for _, a := range r.Agents {
		lines = append(lines, describeAgent(a))
	}
	return strings.Join(lines, "\n")
}

// unreported reports whether a line of spending stands for what a CLI used and never reported. Such a line names no model.
func unreported(s event.Spend) bool { return !strings.Contains(s.Model, "/") }

func incompleteUsage(r event.Receipt) string {
	if r.Status == event.Running {
		return "unknown until the CLI reports it"
	}
	return "unknown, as the CLI ended without reporting all its usage"
}
