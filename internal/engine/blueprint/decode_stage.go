package blueprint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

// stage reads one stage. later are the names of those declared after it.
func (d *decoder) stage(v *tomldoc.Value, later []string) *Stage {
	d.declare(v, stagePath(v.Key))
	s := &Stage{Name: v.Key}
	if v.IsFalse() || !d.Expect(v, tomldoc.Table) {
		d.brokenGraph = true
		return s
	}
	t := d.Fields(v)
	shared := d.regionNames
	d.regionNames = slices.Concat(shared, d.stageContext(s, t.Get("context")))
	defer func() { d.regionNames = shared }()

	mode := d.Choice(t.Get("mode"), "autonomous", "autonomous", "interactive", "interactive_points", "fan_out", "output")
	s.Interactive = mode == "interactive"
	d.Text(t.Get("description"))
	s.Prompt = d.prompt(t.Get("system_prompt"), t.Get("system_prompt_file"))
	s.TransitionPrompt = d.Text(t.Get("transition_prompt"))
	d.readModel(s, t.Get("model"))
	s.Tools = d.listOf(t.Get("available_tools"), d.grant)
	s.splitGrants()
	d.readCLI(s, t.Get("agent"), t.Get("available_tools") != nil)
	d.readOutput(s, t, mode)
	d.readPoints(s, t, mode)
	d.readFanOut(s, v, t, mode)
	s.Permissions = d.permissions(t.Get("tool_permissions"), s)
	s.MaxIterations = d.Count(t.Get("max_iterations"), 0)
	s.FailAtCap = d.Choice(t.Get("on_cap"), "route", "route", "fail") == "fail"
	if revisits := t.Get("max_revisits"); revisits != nil {
		s.MaxRevisits = new(d.Count(revisits, 0))
	}
	s.AllowComplete = d.Bool(t.Get("allow_complete"), mode == "output")
	s.AcceptsMessages = d.Bool(t.Get("accepts_messages"), true)
	d.readRouting(s, t.Get("tool_routing"))
	d.readEdges(s, t.Get("transitions"), later)
	d.leadToMerge(s, v)

	d.require(v, s.Fresh || !s.Reviews(), "shared-reviewer", "a stage that gives a verdict must not see the author's conversation", `set context = "fresh"`)
	d.require(v, !s.Fresh || !slices.ContainsFunc(s.Tools, tool.Remembers), "conflict", "what a fresh stage writes to a region is thrown away", "take context_write and context_append from its tools")
	mayBlock := d.Bool(t.Get("allow_blocking_tools"), false) || mode != "autonomous"
	s.RequiredTools = d.requiredTools(s, t.Get("required_tools"))
	d.checkTools(s, v, mayBlock)
	d.checkOmissions(s, v)
	d.finish(t, inStage)
	return s
}

// stageContext reads a stage's context key, and returns the regions that only this stage has.
func (d *decoder) stageContext(s *Stage, v *tomldoc.Value) []string {
	if v.Is(tomldoc.Table) {
		d.finish(d.Fields(v), inStageContext)
		return v.Get("regions").Keys()
	}
	s.Fresh = d.Choice(v, "shared", "shared", "fresh") == "fresh"
	return nil
}

func (d *decoder) prompt(inline, file *tomldoc.Value) string {
	if file == nil {
		return d.Text(inline)
	}
	d.require(file, inline == nil, "conflict", "the stage has both system_prompt and system_prompt_file", "keep one of them")
	path := d.FilePath(file)
	if path == "" {
		return ""
	}
	text, err := d.readReferenced(beside(file.File, path))
	if err != nil {
		d.Error(file.Place, "unreadable", err.Error(), "name a text file, relative to the blueprint's own folder")
	}
	return tomldoc.Trim(text)
}

// readCLI reads the agent key. A CLI's stage that lists no tools gets those of the default blueprint's author or, if it is fresh, of its reviewer.
func (d *decoder) readCLI(s *Stage, v *tomldoc.Value, listsTools bool) {
	if v == nil || v.Is(tomldoc.String) && v.Text == "" {
		return
	}
	s.Agent = d.Choice(v, "", naming.Agents()...)
	if listsTools {
		return
	}
	s.Tools = []string{tool.ReadFile, tool.ListDir, tool.Search, tool.WriteFile, tool.EditFile, tool.Bash, tool.GiveUp}
	if s.Fresh {
		s.Tools = []string{tool.ReadFile, tool.ListDir, tool.Search, tool.Verdict}
	}
}

func (d *decoder) readModel(s *Stage, v *tomldoc.Value) {
	if v.Is(tomldoc.String) {
		d.Error(v.Place, "wrong-type", "must be a table, not a string", `write model = { models = [{ provider = "...", model = "..." }] }`)
		v = nil
	}
	t := d.Fields(v)
	s.Models = d.listOf(t.Get("models"), d.modelEntry)
	s.AllowUserDefault = d.Bool(t.Get("allow_user_default"), true)
	d.finish(t, inModel)
}

func (d *decoder) modelEntry(v *tomldoc.Value) string {
	if v.Is(tomldoc.String) {
		return d.modelName(v, nil, v)
	}
	if !d.Expect(v, tomldoc.Table) {
		return ""
	}
	t := d.Fields(v)
	name := d.modelName(v, t.Get("provider"), t.Get("model"))
	d.finish(t, inModelEntry)
	return name
}

func (d *decoder) grant(v *tomldoc.Value) string {
	name := d.toolRef(v)
	switch {
	case name == "web_search":
		d.refuse(v, "the tool web_search", "tenon has no search service, so remove it from the list; web_fetch reads a page whose address is known")
	case name != "" && !naming.IsMCPTool(name) && !slices.Contains(tool.Names(), name):
		d.refuse(v, "the tool "+name, "remove it from the list")
	}
	return name
}

func (d *decoder) readRouting(s *Stage, v *tomldoc.Value) {
	if v == nil {
		s.ResultRegion = ConversationRegion
		return
	}
	t := d.Fields(v)
	s.ResultRegion = cmp.Or(d.regionRef(t.Get("default_region")), ToolResultsRegion)
	for _, entry := range d.Entries(t.Get("overrides")) {
		name := d.toolNamed(entry, entry.Key)
		region := d.regionRef(entry)
		if name == "" || region == "" {
			continue
		}
		if earlier, ok := s.ResultRegions[name]; ok && earlier != region {
			d.Error(entry.Place, "conflict", fmt.Sprintf("%s is already routed to %q under its other name", name, earlier), "keep one of the two entries")
		}
		put(&s.ResultRegions, name, region)
	}
	d.finish(t, inRouting)
}

func (d *decoder) requiredTools(s *Stage, v *tomldoc.Value) []string {
	return d.listOf(v, func(entry *tomldoc.Value) string {
		name := d.toolRef(entry)
		if name != "" {
			d.requireGrant(entry, s, name)
		}
		return name
	})
}

func (d *decoder) checkTools(s *Stage, v *tomldoc.Value, mayBlock bool) {
	grants := v.Get("available_tools")
	for _, name := range s.Tools {
		if tool.Asks(name) && !mayBlock && !slices.Contains(s.RequiredTools, name) {
			d.Warn(grants.Place, "blocking-tool", name+" waits for a person, in a stage that is autonomous", "set allow_blocking_tools = true if that is intended")
		}
	}
	if s.Grants(tool.Bash) && s.Permissions[tool.Bash] == "" && d.blueprint.Permissions[tool.Bash] == "" {
		d.Warn(grants.Place, "bash-unset", "bash is granted with no permission, so each command needs approval", `set bash = "allow" or "ask" under [tool_permissions]`)
	}
}

func (d *decoder) checkOmissions(s *Stage, v *tomldoc.Value) {
	if v.Get("mode") == nil {
		d.Warn(v.Place, "no-mode", "the stage has no mode, so it is autonomous", `add mode = "autonomous"`)
	}
	model := v.Get("model")
	relies := s.AllowUserDefault && model.Get("allow_user_default") != nil
	if len(s.Models) == 0 && !relies && model.Get("model") == nil && v.Get("agent") == nil {
		d.Warn(v.Place, "no-model", "the stage lists no model", "list some in model.models, or write model = { allow_user_default = true }")
	}
	if limit := v.Get("max_iterations"); limit == nil || limit.Text == "0" {
		d.Warn(v.Place, "no-max-iterations", "the stage has no max_iterations, so the operator's setting applies", "add one, such as max_iterations = 30")
	}
}
