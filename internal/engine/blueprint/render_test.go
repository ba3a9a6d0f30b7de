package blueprint

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/event"
)

func drawn(t *testing.T) *Blueprint {
	t.Helper()
	return parseClean(t, "[agent]\nname = 'demo'\n[tool_permissions]\nbash = 'allow'\n"+
		stage("end", "max_revisits = 2", "available_tools = ['bash', 'edit_file', 'read_file']", `transitions = { 'a"b'.hint = "x|y\n<b>#1", fix.condition = 'error' }`)+
		stage(`'a"b'`, "transitions = {}")+stage("fix", "transitions.end = {}")+
		"[context.regions]\nfiles.seed.command = 'ls'")
}

func TestOutline(t *testing.T) {
	same(t, "outline", drawn(t).Outline(), `demo 0.1.0: 3 stages, 1 region, entry end
  end  max_revisits 2          -> a"b, fix (error)
  a"b  max_revisits unlimited  -> DONE
  fix  max_revisits unlimited  -> end
`)
}

func TestMermaidEscapesNamesAndHints(t *testing.T) {
	same(t, "chart", drawn(t).Mermaid(), `flowchart TD
  s0["end"]
  s1["a#34;b"]
  s2["fix"]
  start([start]) --> s0
  s0 -->|"x#124;y #60;b#62;#35;1"| s1
  s0 -.->|"error"| s2
  s1 --> done([done])
  s2 --> s0
`)
}

func TestNotes(t *testing.T) {
	b := drawn(t)
	b.Stage("fix").Interactive = true
	notes := b.Notes(map[string]event.Permission{"bash": event.Ask}, func(s *Stage) string {
		return map[string]string{"end": "p/m", "fix": "p/n"}[s.Name]
	})
	var got []string
	for _, n := range notes {
		got = append(got, fmt.Sprintf("%d %s: %s", n.Line, n.Code, n.Message))
	}
	same(t, "notes", got, []string{
		`23 seed-command: "ls" runs at the start, without approval`,
		"5 asks: each call of bash, edit_file needs approval",
		"5 model: would use p/m",
		"12 model-missing: none of the stage's models is available here",
		"17 waits: the stage waits for a person when it ends",
		"17 dead-end: the run fails if it comes here with no visits left for end",
		"17 model: would use p/n",
	})
	same(t, "severity", notes.Count(Note), len(notes))
}
