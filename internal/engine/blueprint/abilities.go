package blueprint

import (
	"slices"

	"github.com/tenon/tenon/internal/tool"
)

// UsesAny reports whether any stage, or any worker's, lists a tool of that sort.
func (b *Blueprint) UsesAny(sort func(name string) bool) bool {
	return b.AnyStage(func(s *Stage) bool { return slices.ContainsFunc(s.Tools, sort) })
}

// Uses is UsesAny for one tool.
func (b *Blueprint) Uses(name string) bool {
	return b.UsesAny(func(listed string) bool { return listed == name })
}

// ChangesFiles reports whether any stage has a tool that may change files, be it tenon's or an MCP server's.
func (b *Blueprint) ChangesFiles() bool {
	return b.UsesAny(tool.Changes) || b.AnyStage(func(s *Stage) bool { return slices.ContainsFunc(s.MCP, s.MayWriteWith) })
}

// OnlyJudges reports whether a blueprint reviews a change, and has no stage that could make one.
func (b *Blueprint) OnlyJudges() bool {
	allFresh := !slices.ContainsFunc(b.Stages, func(s *Stage) bool { return !s.Fresh })
	return b.RequireChanges && b.Uses(tool.Verdict) && allFresh
}

// MakesChange reports whether the blueprint's job is to change files, so that it has an author who can be replaced.
func (b *Blueprint) MakesChange() bool {
	return b.ChangesFiles() && !b.OnlyJudges() && !b.Uses(tool.Plan)
}

// SeedsByCommand reports whether a command fills some region, be it a worker's.
func (b *Blueprint) SeedsByCommand() bool {
	return slices.ContainsFunc(b.Family(), func(member *Blueprint) bool {
		return slices.ContainsFunc(member.Regions, func(r *Region) bool { return r.Seed != nil && r.Seed.Command != "" })
	})
}

// NeedsSandbox reports whether tenon's own engine could run a command or reach a host for the blueprint.
func (b *Blueprint) NeedsSandbox() bool {
	usesNetwork := b.UsesAny(func(name string) bool { return tool.Has(name, tool.UsesNetwork) })
	return b.ChangesFiles() || usesNetwork || b.SeedsByCommand()
}

// AnyStage reports whether any stage, or any worker's, matches.
func (b *Blueprint) AnyStage(matches func(*Stage) bool) bool {
	return slices.ContainsFunc(b.Family(), func(member *Blueprint) bool { return slices.ContainsFunc(member.Stages, matches) })
}
