package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

const (
	defaultWindowItems = 10
	defaultOverflow    = 10
)

// implicitRegions are what a blueprint gets for each of these names that it does not declare.
func implicitRegions() []*Region {
	return []*Region{
		{Name: TaskRegion, Kind: Pinned, Seed: &Seed{Task: true}, Implicit: true},
		{Name: ConversationRegion, Kind: SlidingWindow, MaxItems: 50, Overflow: 50, MaxTokens: 10_000, Implicit: true},
		{Name: ToolResultsRegion, Kind: Temporary, MaxTokens: defaultRegionTokens, Implicit: true},
	}
}

func (d *decoder) readContext(v *tomldoc.Value) {
	t := d.Fields(v)
	b := d.blueprint
	b.MaxWindow = d.Count(t.Get("max_window"), 0)
	b.StaleAfter = d.Count(t.Get("stale_after"), 0)
	declared := d.Entries(t.Get("regions"))
	d.finish(t, inContext)

	for _, entry := range declared {
		b.Regions = append(b.Regions, &Region{Name: regionName(entry.Key)})
	}
	for _, r := range implicitRegions() {
		if b.Region(r.Name) == nil {
			b.Regions = append(b.Regions, r)
		}
	}
	for _, r := range b.Regions {
		d.regionNames = append(d.regionNames, r.Name)
	}
	for i, entry := range declared {
		d.readRegion(b.Regions[i], entry)
	}
}

// regionName gives the runtime's own regions their exact names, however they are spelt.
func regionName(key string) string {
	name, _ := tomldoc.Match(key, []string{TaskRegion, ConversationRegion, ToolResultsRegion, PlanRegion, StuckReportRegion, ErrorReportRegion})
	return cmp.Or(name, key)
}

func (d *decoder) readRegion(r *Region, v *tomldoc.Value) {
	d.declare(v, regionPath(r.Name))
	if v.IsFalse() {
		return
	}
	t := d.Fields(v)
	kind := t.Get("kind")
	r.Kind = Kind(d.choice(kind, ofKind,
		string(Temporary), string(Pinned), string(Compacting), string(CompactHistory), string(SlidingWindow), string(Clearable)))
	if r.Name == TaskRegion && kind == nil {
		r.Kind = Pinned
	}
	r.Percent = d.Percent(t.Get("budget"))
	r.MaxTokens = d.Count(t.Get("max_tokens"), 0)
	r.MinTokens = d.Count(t.Get("min_tokens"), 0)
	r.Seed = d.seed(r, t.Get("seed"))
	r.KeepWhole = d.Bool(t.Get("keep_whole"), false)
	r.Required = d.Bool(t.Get("required"), false)
	r.RequiredMessage = strings.ReplaceAll(d.Text(t.Get("required_message")), "{region}", r.Name)
	d.Choice(t.Get("volatility"), "", "stable", "grows", "rewritten")
	d.readKindKeys(r, t, kind)
	d.finish(t, inRegion)

	if kind != nil && tomldoc.Fold(kind.Text) != string(r.Kind) {
		return // the kind is already reported, and the rest depends on it
	}
	d.require(v, r.Name != TaskRegion || r.Kind == Pinned, "bad-region", "the task must survive every compaction", `set kind = "pinned"`)
	d.require(v, r.Name != ConversationRegion || !r.Durable(), "bad-region", "the conversation must be able to shrink", `set kind = "sliding_window" or "compacting"`)
	d.require(v, r.Kind != CompactHistory || v.Get("source_region") != nil, "missing-key", "a history needs the region whose summaries it collects", `add source_region = "..."`)
	d.require(v, r.Source != r.Name || r.Source == "", "bad-region", "a history cannot collect its own summaries", "name another source_region")
}

// readKindKeys reads the keys that belong to one kind of region.
func (d *decoder) readKindKeys(r *Region, t *tomldoc.Fields, kind *tomldoc.Value) {
	only := func(owner Kind, key string) *tomldoc.Value {
		v := t.Get(key)
		if v == nil || r.Kind == owner {
			return v
		}
		if kind == nil || tomldoc.Fold(kind.Text) == string(r.Kind) {
			d.warnNoEffect(v, kind, fmt.Sprintf("only a %s region reads this key", owner), fmt.Sprintf("remove it, or set kind = %q", owner))
		}
		return nil
	}
	r.CompactAt = d.Percent(only(Compacting, "compact_at"))
	r.ThresholdTokens = d.Count(only(Compacting, "threshold_tokens"), 0)
	r.Source = d.regionRef(only(CompactHistory, "source_region"))

	items := only(SlidingWindow, "max_items")
	strategy := only(SlidingWindow, "strategy")
	overflow := only(SlidingWindow, "overflow")
	if r.Kind != SlidingWindow {
		return
	}
	r.MaxItems = d.Count(items, defaultWindowItems)
	d.require(items, r.MaxItems > 0, "bad-value", "a window of 0 items keeps nothing", "use 1 or more")
	r.Overflow = d.Count(overflow, defaultOverflow)
	if d.choice(strategy, ofStrategy, "per_item", "bulk") != "per_item" {
		return
	}
	d.warnNoEffect(overflow, strategy, "only the bulk strategy reads this key", `remove it, or set strategy = "bulk"`)
	r.Overflow = 0
	if r.Name == ConversationRegion {
		// Trimming the conversation on every turn would spoil the provider's cache on every turn.
		r.Overflow = r.MaxItems
	}
}

func (d *decoder) seed(r *Region, v *tomldoc.Value) *Seed {
	var seed *Seed
	switch {
	case v.Is(tomldoc.String):
		seed = d.inputSeed(r, v)
	case d.Expect(v, tomldoc.Table):
		seed = d.sourceSeed(v)
	}
	if r.Name != TaskRegion {
		return seed
	}
	d.require(v, seed == nil || seed.Task, "bad-region", "the task region holds the task and takes no other seed", "move this seed to a region of its own")
	return &Seed{Task: true}
}

func (d *decoder) inputSeed(r *Region, v *tomldoc.Value) *Seed {
	input := tomldoc.Fold(v.Text)
	if input == "input" {
		input = tomldoc.Fold(r.Name)
	}
	if input == "task" || input == "task_input" {
		return &Seed{Task: true}
	}
	d.require(v, input != "", "bad-seed", "the seed names no input", `write seed = "task", or the name that --input gives`)
	return &Seed{Input: input}
}

func (d *decoder) sourceSeed(v *tomldoc.Value) *Seed {
	t := d.Fields(v)
	seed := &Seed{
		Literal: d.Text(t.Get("literal")),
		Files:   d.listOf(t.Get("files"), d.seedPath),
		FirstOf: d.listOf(t.Get("first_of"), d.seedPath),
		Command: d.Text(t.Get("command")),
		Tools:   d.listOf(t.Get("tools"), d.seedTool),
		Skills:  d.Bool(t.Get("skills"), false),
	}
	d.finish(t, inSeed)
	sources := len(v.Items) - len(t.Unknown())
	d.require(v, sources == 1, "bad-seed", "a seed has exactly one source", "give one of files, first_of, command, tools, skills and literal")
	return seed
}

func (d *decoder) seedTool(v *tomldoc.Value) string {
	name := d.grant(v)
	d.require(v, !slices.Contains(tool.Names(), name) || slices.Contains(tool.Seeds(), name), "bad-seed", name+" needs arguments, so it cannot fill a region", "use "+strings.Join(tool.Seeds(), " or "))
	return name
}

func (d *decoder) seedPath(v *tomldoc.Value) string {
	return strings.ReplaceAll(d.FilePath(v), `\`, "/")
}

func (d *decoder) checkRequiredRegions() {
	b := d.blueprint
	someoneWrites := slices.ContainsFunc(b.Stages, func(s *Stage) bool { return slices.ContainsFunc(s.Tools, tool.Remembers) })
	for _, r := range b.Regions {
		if r.Required && r.Seed == nil && (!someoneWrites || !r.Writable()) {
			d.Warn(b.Places[regionPath(r.Name)], "unwritable-region", "the region is required, has no seed, and no stage can write it",
				"give it a seed, grant context_write to a stage, or drop required")
		}
	}
}
