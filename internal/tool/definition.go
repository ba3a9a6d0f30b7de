package tool

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
)

// Definition is all that is known of one tool.
type Definition struct {
	Name string
	// Aliases are other names that a model or a blueprint may use.
	Aliases []string
	// Description and Params are sent with every request, so each word has to earn its place.
	Description string
	Params      []Param
	Traits      Trait

	// Kind and Verb describe a call to a person, as in "Read" and then its subject. Both may be empty.
	Kind Kind
	Verb string
	// Subject returns what a call is about, such as its path. The engine shows it to models too. It may be nil.
	Subject func(Args) string
	// Files returns the paths that a call writes. It is nil where that is the subject alone.
	Files func(Args) []string
	// Caption names an argument that is shown to people alone, for a tool that has no Subject.
	Caption string

	// Run performs a call. An error becomes a failed result. Run is nil for a tool that the engine answers.
	Run func(context.Context, Call) (Outcome, error)
}

// Trait is a set of facts about a tool, by which the engine and the driver treat its calls.
type Trait int

// The traits.
const (
	// ReadsFiles marks a tool that only looks at files.
	ReadsFiles Trait = 1 << iota
	// WritesFiles marks a tool that writes the files which its call names, and no others.
	WritesFiles
	// RunsCommands marks a tool that may change any file.
	RunsCommands
	// UsesNetwork marks a tool that can carry data out, and so needs the sandbox's rules and approval.
	UsesNetwork
	// WritesRegion marks a tool that writes to a region of the context.
	WritesRegion
	// AsksPerson marks a tool that puts a question to a person.
	AsksPerson
	// Concludes marks a tool that only reports a judgment. A stage that has such tools and ReadsFiles ones does no work.
	Concludes
	// RunsWhenClosing marks a tool that still runs in the one reply after a stage's last turn.
	RunsWhenClosing
	// LongResults gives a tool's results a larger share of the window.
	LongResults
	// LastingResults marks a tool whose results stay true, or cannot be had again, so age alone does not drop them.
	LastingResults
	// SubjectIsFile marks a tool whose subject is the path of one file.
	SubjectIsFile
	// NoCLIEquivalent marks a tool for which a coding CLI has nothing of its own.
	NoCLIEquivalent
)

// Kind is the sort of action that an editor shows for a call. The values are those of the Agent Client Protocol.
type Kind string

// The kinds. A tool that is none of them has the empty one.
const (
	KindRead    Kind = "read"
	KindSearch  Kind = "search"
	KindEdit    Kind = "edit"
	KindExecute Kind = "execute"
	KindFetch   Kind = "fetch"
	KindThink   Kind = "think"
)

// spec describes the tool to a model.
func (d Definition) spec() event.ToolSpec {
	var properties, required []string
	for _, p := range d.Params {
		properties = append(properties, quote(p.Name)+":"+p.schema())
		if p.Need != Optional {
			required = append(required, quote(p.Name))
		}
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}`
	if len(required) > 0 {
		schema += `,"required":[` + strings.Join(required, ",") + `]`
	}
	return event.ToolSpec{Name: d.Name, Description: d.Description, Schema: json.RawMessage(schema + `}`)}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
