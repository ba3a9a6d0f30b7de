package blueprint

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/tenon/tenon/internal/files/wording"
)

// Outline describes the graph in a few lines of text.
func (b *Blueprint) Outline() string {
	declared := 0
	for _, r := range b.Regions {
		if !r.Implicit {
			declared++
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s: %s, %s, entry %s\n", oneLine(b.Name), oneLine(b.Version),
		wording.Count(len(b.Stages), "stage"), wording.Count(declared, "region"), oneLine(b.Entry))
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, s := range b.Stages {
		revisits := "unlimited"
		if s.MaxRevisits != nil {
			revisits = fmt.Sprint(*s.MaxRevisits)
		}
		fmt.Fprintf(columns, "  %s\tmax_revisits %s\t-> %s\n", oneLine(s.Name), revisits, oneLine(strings.Join(s.waysOut(), ", ")))
	}
	columns.Flush()
	return out.String()
}

func (s *Stage) waysOut() []string {
	var ways []string
	for _, e := range s.Edges {
		if e.Condition == Always {
			ways = append(ways, e.Target)
		} else {
			ways = append(ways, fmt.Sprintf("%s (%s)", e.Target, e.Condition))
		}
	}
	if s.canComplete() {
		ways = append(ways, "DONE")
	}
	return ways
}

// Mermaid draws the graph as a Mermaid flowchart. Normal edges are solid, the others dotted.
func (b *Blueprint) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	// Nodes are numbered because a stage's name may be a Mermaid keyword, such as "end".
	node := map[string]string{}
	for i, s := range b.Stages {
		node[s.Name] = fmt.Sprintf("s%d", i)
		fmt.Fprintf(&out, "  %s[%s]\n", node[s.Name], mermaidText(s.Name))
	}
	if entry, ok := node[b.Entry]; ok {
		fmt.Fprintf(&out, "  start([start]) --> %s\n", entry)
	}
	for _, s := range b.Stages {
		for _, e := range s.Edges {
			fmt.Fprintf(&out, "  %s %s %s\n", node[s.Name], e.arrow(), node[e.Target])
		}
		if s.canComplete() {
			fmt.Fprintf(&out, "  %s --> done([done])\n", node[s.Name])
		}
	}
	return out.String()
}

func (e *Edge) arrow() string {
	arrow := "-->"
	var label []string
	if e.Condition != Always {
		arrow = "-.->"
		label = append(label, string(e.Condition))
	}
	if e.Gate != nil {
		label = append(label, "gate")
	}
	if e.Hint != "" {
		label = append(label, e.Hint)
	}
	if len(label) == 0 {
		return arrow
	}
	return arrow + "|" + mermaidText(strings.Join(label, ": ")) + "|"
}

// mermaidText quotes a label, writing as an entity whatever Mermaid or HTML could take for markup.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range oneLine(text) {
		if strings.ContainsRune("\"#%&;<>`|\\[]{}$*", r) {
			fmt.Fprintf(&out, "#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// oneLine joins a text's words with spaces. It drops control characters, which keeps escape sequences from reaching a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
