package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

const defaultSummaryTokens = 2000

// decoder turns a merged document into a Blueprint. It never stops at a
// mistake: it records a finding, takes the default and goes on.
type decoder struct {
	*loader
	blueprint *Blueprint
	// stages is the [stages] table.
	stages                             *tomldoc.Value
	stageNames, regionNames, toolNames []string
	// workerStages are the stages that a fan-out enters without an edge, by its name.
	workerStages map[string][]string
	// depth counts the worker_agent keys that led here.
	depth int
	// brokenGraph is set once an edge or the entry cannot be read. What is
	// reachable is then unknown, and findings about it would be noise.
	brokenGraph bool
}

// decode reads a flattened document. depth is 0 except for the blueprint of a worker.
func (l *loader) decode(root *tomldoc.Value, depth int) *Blueprint {
	if root == nil {
		return nil
	}
	b := &Blueprint{Places: map[string]tomldoc.Place{}}
	d := &decoder{loader: l, blueprint: b, workerStages: map[string][]string{}, depth: depth}
	d.toolNames = append(tool.Names(), unbuiltNames(ofTool)...)
	t := d.Fields(root)
	d.stages = t.Get("stages")
	d.stageNames = d.stages.Keys()
	d.require(root, t.Get("agent") != nil, "no-agent", "there is no [agent] table", `add [agent] with name = "..." under it`)
	d.require(root, len(d.stageNames) > 0, "no-stages", "there is no stage", "add a table such as [stages.work]")

	d.readAgent(t.Get("agent"))
	b.Permissions = d.permissions(t.Get("tool_permissions"), nil)
	d.readContext(t.Get("context"))
	for i, v := range d.Entries(d.stages) {
		b.Stages = append(b.Stages, d.stage(v, d.stageNames[i+1:]))
	}
	d.readCompaction(t.Get("compaction"))
	d.finish(t, inFile)
	d.checkRequiredRegions()
	d.checkWorkers()
	b.passOverWorkerStages()
	d.checkGraph()
	return b
}

// require reports an error at v unless ok.
func (d *decoder) require(v *tomldoc.Value, ok bool, code, message, fix string) {
	if !ok {
		d.Error(v.Place, code, message, fix)
	}
}

func (d *decoder) readAgent(v *tomldoc.Value) {
	t := d.Fields(v)
	b := d.blueprint
	b.Name = cmp.Or(d.Text(t.Get("name")), "unnamed")
	b.Version = cmp.Or(d.Text(t.Get("version")), "0.1.0")
	b.Description = d.Text(t.Get("description"))
	b.RequireChanges = d.Bool(t.Get("require_changes"), false)
	if entry := t.Get("entry_stage"); entry != nil {
		b.Entry = d.stageRef(entry)
	} else if len(d.stageNames) > 0 {
		b.Entry = d.stageNames[0]
	}
	t.Get("extends") // already merged
	d.finish(t, inAgent)
}

func (d *decoder) readCompaction(v *tomldoc.Value) {
	t := d.Fields(v)
	d.blueprint.Compaction = Compaction{
		MaxSummaryTokens: cmp.Or(d.Count(t.Get("max_summary_tokens"), 0), defaultSummaryTokens),
		SystemPrompt:     d.Text(t.Get("system_prompt")),
	}
	if provider, model := t.Get("provider"), t.Get("model"); provider != nil || model != nil {
		d.blueprint.Compaction.Model = d.modelName(v, provider, model)
	}
	d.finish(t, inCompaction)
}

// modelName joins a provider and a model. With no provider, the model must be "provider/model".
func (d *decoder) modelName(at, providerValue, modelValue *tomldoc.Value) string {
	provider := d.Text(providerValue)
	model := d.Text(modelValue)
	if providerValue == nil {
		provider, model, _ = strings.Cut(model, "/")
	}
	provider = strings.ToLower(tomldoc.Trim(provider))
	model = tomldoc.Trim(model)
	if provider == "" || model == "" {
		d.Error(at.Place, "missing-key", "a model needs both its provider and its name", `write provider = "..." and model = "..."`)
		return ""
	}
	if provider == "google" {
		provider = "gemini"
	}
	return provider + "/" + model
}

// permissions reads a table of them. A stage's own may name only tools that it grants.
func (d *decoder) permissions(v *tomldoc.Value, of *Stage) map[string]event.Permission {
	var out map[string]event.Permission
	for _, entry := range d.Entries(v) {
		name := d.toolNamed(entry, entry.Key)
		level := event.Permission(d.Choice(entry, "", string(event.Allow), string(event.Ask), string(event.Deny)))
		if name == "" {
			continue
		}
		coversGrants := of != nil && len(of.MCP) > 0 && strings.HasSuffix(name, "__*")
		if of != nil && !coversGrants {
			d.requireGrant(entry, of, name)
		}
		put(&out, name, cmp.Or(level, event.Ask).Stricter(out[name]))
	}
	return out
}

func (d *decoder) requireGrant(v *tomldoc.Value, s *Stage, name string) {
	if !s.Grants(name) {
		d.Error(v.Place, "tool-not-granted", fmt.Sprintf("stage %q does not grant %s", s.Name, name), "add it to available_tools, or remove this entry")
	}
}

// put leaves a map nil until it has an entry, as it is after a trip through JSON.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// named resolves a name to its declared spelling. It returns "" for an unknown one.
func (d *decoder) named(at *tomldoc.Value, name, what string, known []string) string {
	match, ok := tomldoc.Match(name, known)
	if !ok && len(known) > 0 {
		d.Error(at.Place, "unknown-"+what, fmt.Sprintf("there is no %s %q", what, name), tomldoc.Advice(name, known))
	}
	return match
}

func (d *decoder) stageNamed(at *tomldoc.Value, name string) string {
	name = d.named(at, name, "stage", d.stageNames)
	d.brokenGraph = d.brokenGraph || name == ""
	return name
}

func (d *decoder) toolNamed(at *tomldoc.Value, name string) string {
	name = tomldoc.Trim(name)
	if naming.IsMCPTool(name) {
		d.require(at, naming.MCPPatternIsValid(name), "unknown-tool", "* stands only for a whole name", "write SERVER__TOOL, SERVER__* or *__*")
		return naming.MCPKey(name)
	}
	return d.named(at, tool.Canonical(tomldoc.Fold(name)), "tool", d.toolNames)
}

func (d *decoder) stageRef(v *tomldoc.Value) string {
	if !d.Expect(v, tomldoc.String) {
		return ""
	}
	return d.stageNamed(v, v.Text)
}

func (d *decoder) regionRef(v *tomldoc.Value) string {
	if !d.Expect(v, tomldoc.String) {
		return ""
	}
	return d.named(v, v.Text, "region", d.regionNames)
}

func (d *decoder) toolRef(v *tomldoc.Value) string {
	if !d.Expect(v, tomldoc.String) {
		return ""
	}
	return d.toolNamed(v, v.Text)
}

// listOf reads each element of a list, leaving out repeats and those that read as "".
func (d *decoder) listOf(v *tomldoc.Value, read func(*tomldoc.Value) string) []string {
	var out []string
	for _, item := range d.List(v) {
		if name := read(item); name != "" && !slices.Contains(out, name) {
			out = append(out, name)
		}
	}
	return out
}

// declare checks the name of a stage or a region, and records where it stands.
func (d *decoder) declare(v *tomldoc.Value, path string) {
	d.blueprint.Places[path] = v.Place
	plain := v.Key != "" && v.Key == tomldoc.Trim(v.Key) && !strings.ContainsFunc(v.Key, func(r rune) bool { return r < ' ' })
	d.require(v, plain, "bad-name", "a name cannot be empty, span lines, or start or end with a space", "use letters, digits, _ and -")
	if v.IsFalse() {
		d.Error(v.Place, "nothing-to-remove", "false removes what is inherited, and nothing of this name is", "check the spelling, or remove the line")
	}
}

// warnNoEffect warns that the key v has no effect, because of the value of the key cause. It is silent if the two
// stand in different files, since a blueprint extends another in order to change such values.
func (d *decoder) warnNoEffect(v, cause *tomldoc.Value, message, fix string) {
	if v != nil && (cause == nil || cause.File == v.File) {
		d.Warn(v.Place, "no-effect", message, fix)
	}
}

func stagePath(name string) string  { return tomldoc.Join("stages", name) }
func regionPath(name string) string { return tomldoc.Join("context.regions", name) }
