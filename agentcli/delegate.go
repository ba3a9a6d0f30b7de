package agentcli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The project's files that replace the rule on delegation, and that turn delegation off.
const (
	ruleFile   = "contexts/delegation-economy.md"
	optOutFile = ".no-runner-agents"
)

const defaultRule = "Your own turns are the dear ones. Hand a subagent the work that needs no judgment, " +
	"with every file, rule and command spelt out, since it sees nothing of this conversation. " +
	"Keep design, debugging and anything of a few steps to yourself, and check what comes back."

// subagent is a cheaper model with one job.
type subagent struct {
	name        string
	Description string   `json:"description"`
	Prompt      string   `json:"prompt"`
	Model       string   `json:"model,omitempty"`
	Tools       []string `json:"tools,omitempty"`
}

func defaultSubagents() []subagent {
	return []subagent{{
		name: "mechanical", Model: "haiku",
		Description: "Carries out a fully specified sweep, such as a rename or the same edit in many files.",
		Prompt:      "Make exactly the change described, everywhere that it applies, and nothing else. Where the description does not settle a case, leave it and report it. End with the files changed.",
	}, {
		name: "checker", Model: "sonnet", Tools: []string{"Read", "Grep", "Glob", "Bash"},
		Description: "Verifies finished work against stated criteria, by reading and running checks. Changes nothing.",
		Prompt:      "Check each criterion that you are given, by reading the code and running the commands named. Change no file. Report what you ran, what passed and what did not, with the evidence.",
	}}
}

// delegates reports whether a run is given subagents.
func (v *invocation) delegates() bool {
	_, optedOut := v.project.read(v.cli.homeName + "/agents/" + optOutFile)
	return !optedOut && v.Permission != ReadOnly
}

func (v *invocation) delegationRule() string {
	rule, _ := v.project.read(ruleFile)
	lines := []string{"<delegation>", cmp.Or(rule, defaultRule)}
	for _, s := range v.claudeSubagents() {
		lines = append(lines, fmt.Sprintf("- %s: %s", s.name, s.Description))
	}
	return strings.Join(append(lines, "</delegation>"), "\n")
}

func (v *invocation) claudeSubagents() []subagent {
	all := defaultSubagents()
	for i, s := range all {
		if text, found := v.project.read(".claude/agents/" + s.name + ".md"); found {
			all[i] = parseSubagent(s, text)
		}
	}
	return all
}

// parseSubagent reads a project's definition. Its hooks, servers and permissions are settings, and are left out.
func parseSubagent(standard subagent, text string) subagent {
	s := subagent{name: standard.name, Prompt: text}
	if rest, ok := strings.CutPrefix(text, "---\n"); ok {
		head, body, _ := strings.Cut(rest, "\n---")
		s.Prompt = strings.TrimSpace(body)
		fields := frontMatter(head)
		s.Description = fields["description"]
		s.Model = fields["model"]
		s.Tools = strings.FieldsFunc(fields["tools"], func(r rune) bool { return strings.ContainsRune(" ,[]\"'", r) })
	}
	s.Description = cmp.Or(s.Description, standard.Description)
	s.Prompt = cmp.Or(s.Prompt, standard.Prompt)
	return s
}

// frontMatter reads the top-level keys, joining the lines of each value. These files are seldom valid YAML, as descriptions hold colons.
func frontMatter(head string) map[string]string {
	fields := map[string]string{}
	key := ""
	for line := range strings.Lines(head) {
		value := strings.TrimPrefix(strings.TrimSpace(line), "- ")
		if !strings.ContainsRune(" \t-\n", rune(line[0])) {
			key, value, _ = strings.Cut(line, ":")
			key = strings.ToLower(strings.TrimSpace(key))
			value = strings.TrimLeft(strings.TrimSpace(value), ">|-")
		}
		fields[key] = strings.TrimSpace(fields[key] + " " + strings.Trim(value, `"'`))
	}
	return fields
}

// addClaudeSubagents passes the definitions in a file of the run's own. A failure costs only the delegation.
func (v *invocation) addClaudeSubagents() {
	if !v.delegating {
		return
	}
	byName := map[string]subagent{}
	for _, s := range v.claudeSubagents() {
		byName[s.name] = s
	}
	text, _ := json.Marshal(byName) // strings always encode
	if path, err := v.scratch.write("subagents.json", text); err != nil {
		v.disableDelegation(err)
	} else {
		v.add("--agents", path)
	}
}

// addCodexSubagents puts the definitions in the clean home. The model is not
// told of them: Codex has been seen to start no subagent, and to invent its answer.
func (v *invocation) addCodexSubagents() {
	if !v.delegating {
		return
	}
	for _, s := range defaultSubagents() {
		name := "agents/" + s.name + ".toml"
		definition := map[string]any{"name": s.name, "description": s.Description, "developer_instructions": s.Prompt, "model": "gpt-5.4-mini"}
		own, _ := v.project.read(".codex/" + name)
		given, err := parseTOML(".codex/"+name, own)
		maps.Copy(definition, pick(given, "description", "developer_instructions", "model", "model_reasoning_effort"))
		text, _ := toml.Marshal(definition) // it was TOML before
		if err == nil {
			err = v.home.write(name, text)
		}
		if err != nil {
			v.disableDelegation(err)
			return
		}
	}
}

func (v *invocation) disableDelegation(err error) {
	v.delegating = false
	v.remarks = append(v.remarks, warning("no_subagents", "the run goes on without subagents: "+err.Error(), ""))
}
