package engine

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

// A stage has three tools that its blueprint need not list, since they let it do nothing that its other tools do not.

// implies reports whether the stage has such a tool: apply_patch where it writes files, run_proof where it works with
// commands towards a proof gate, and web_fetch where it works with commands and the user has opened the network to those.
func (s *State) implies(name string) bool {
	stage := s.visit.stage
	switch {
	case stage.Grants(name):
		return false
	case name == tool.ApplyPatch:
		return slices.ContainsFunc(stage.Tools, tool.Writes)
	case name == tool.RunProof:
		return stage.GatesProof() && stage.Works() && stage.Grants(tool.Bash)
	}
	return name == tool.WebFetch && s.Setup.NetworkOpen && stage.Grants(tool.Bash) && !stage.Fresh
}

// ownTools lists the stage's tools that are not a server's. An implied one is there only if the model can use it.
func (s *State) ownTools() []string {
	names := slices.Clone(s.visit.stage.Tools)
	if s.agent() != "" {
		return names
	}
	if s.implies(tool.RunProof) && s.couldRun(tool.RunProof) {
		names = append(names, tool.RunProof)
	}
	if s.implies(tool.ApplyPatch) && tool.KnowsPatches(s.stageModel()) && s.couldRun(tool.ApplyPatch) {
		names = append(names, tool.ApplyPatch)
	}
	if s.implies(tool.WebFetch) && s.couldRun(tool.WebFetch) {
		names = append(names, tool.WebFetch)
	}
	return names
}

// callsOf returns a reply's calls as they are to be run. A patch that came through the shell keeps all the rules of apply_patch.
func callsOf(reply *event.ModelReplied) []event.Call {
	calls := reply.Message.Calls()
	if tool.KnowsPatches(reply.Model) {
		for i, call := range calls {
			calls[i] = tool.AsPatchCall(call)
		}
	}
	return calls
}

// patchRefusal says why a patch cannot be applied in the way that it was sent, or is empty.
func (s *State) patchRefusal(call event.Call, name string) string {
	switch {
	case tool.RunsPatchProgram(call) && slices.Contains(s.ownTools(), tool.ApplyPatch):
		return "Not run: apply_patch is a tool here, not a program. Call it with the patch as its input, and run the other commands in a call of their own."
	case name == tool.ApplyPatch && s.implies(name) && !s.visit.stage.Grants(tool.WriteFile) && tool.PatchExceedsEdits(call):
		return "Not run: this stage may edit files, and not add, move or delete them."
	}
	return ""
}

// writtenBy lists the files that a call of a writing tool has changed.
func writtenBy(b *event.ToolFinished) []string {
	if len(b.Digests) == 0 {
		return []string{b.Path}
	}
	return slices.Sorted(maps.Keys(b.Digests))
}
