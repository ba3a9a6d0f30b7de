package tool

import (
	"slices"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
)

// table lists every tool, in the order in which a request offers them. Add a new one at the end.
var table = []Definition{
	readFileTool,
	listDirTool,
	searchTool,
	writeFileTool,
	editFileTool,
	bashTool,
	contextWriteTool,
	contextAppendTool,
	askUserConfirmTool,
	giveUpTool,
	verdictTool,
	planTool,
	fileDecisionTool,
	readFilesTool,
	currentTimeTool,
	localeInfoTool,
	submitOutputTool,
	webFetchTool,
	contextReadTool,
	askUserTextTool,
	askUserChoiceTool,
	editDocumentTool,
	fanOutTool,
	applyPatchTool,
	runProofTool,
}

// Lookup returns the definition of a tool by its own name; see Canonical. For any other name it returns the zero one.
func Lookup(name string) Definition {
	for i := range table {
		if table[i].Name == name {
			return table[i]
		}
	}
	return Definition{}
}

// Canonical resolves an alias to the tool's own name, and leaves any other name as it is.
func Canonical(name string) string {
	for i := range table {
		if slices.Contains(table[i].Aliases, name) {
			return table[i].Name
		}
	}
	return name
}

// Names lists every tool.
func Names() []string {
	var names []string
	for _, d := range table {
		names = append(names, d.Name)
	}
	return names
}

// Seeds lists the tools that run with no argument, and so can fill a region.
func Seeds() []string {
	var names []string
	for _, d := range table {
		if d.Run != nil && len(d.Params) == 0 {
			names = append(names, d.Name)
		}
	}
	return names
}

// Specs describes the named tools to a model, always in one order so that requests share a cached prefix.
func Specs(names []string) []event.ToolSpec {
	var specs []event.ToolSpec
	for i, d := range table {
		if slices.Contains(names, d.Name) {
			specs = append(specs, allSpecs()[i])
		}
	}
	return specs
}

// allSpecs builds the schemas once, since the engine asks for them before every request.
var allSpecs = sync.OnceValue(func() []event.ToolSpec {
	var specs []event.ToolSpec
	for _, d := range table {
		specs = append(specs, d.spec())
	}
	return specs
})

// Has reports whether the tool of that name has any of the traits.
func Has(name string, traits Trait) bool { return Lookup(name).Traits&traits != 0 }

// Writes reports whether the tool writes the files that a call names.
func Writes(name string) bool { return Has(name, WritesFiles) }

// Changes reports whether the tool can change files.
func Changes(name string) bool { return Has(name, WritesFiles|RunsCommands) }

// Remembers reports whether the tool writes to a region.
func Remembers(name string) bool { return Has(name, WritesRegion) }

// Asks reports whether the tool puts a question to a person.
func Asks(name string) bool { return Has(name, AsksPerson) }

// Subject returns the path, pattern or command that a call is about, or "" if it has none.
func Subject(call event.Call) string {
	if naming.IsMCPTool(call.Name) {
		return string(call.Args)
	}
	d := Lookup(Canonical(call.Name))
	if d.Subject == nil {
		return ""
	}
	args, _ := parseArgs(d.Params, call) // a call with a bad argument may still have its subject
	return d.Subject(args)
}

// Files returns the paths that a call of a writing tool names.
func Files(call event.Call) []string {
	if d := Lookup(Canonical(call.Name)); d.Files != nil {
		args, _ := parseArgs(d.Params, call) // a bad argument names no file
		return d.Files(args)
	}
	return []string{Subject(call)}
}

// Caption returns what a person is shown beside the name of a call: its subject, or else the tool's Caption argument.
func Caption(call event.Call) string {
	d := Lookup(Canonical(call.Name))
	if d.Caption == "" {
		return Subject(call)
	}
	args, _ := parseArgs([]Param{{Name: d.Caption}}, call) // a bad argument is shown as none
	return args.String(d.Caption)
}
