package script

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/lab/bench/actor"
)

type parser struct {
	reader
	stepNumbers map[string]int
	// arrays and files hold the largest write so far to each key.
	arrays, files map[string]Size
}

// Parse validates a script's text. Errors call it file.
func Parse(file, text string) (*Script, error) {
	p := &parser{reader: reader{file: file}, stepNumbers: map[string]int{}, arrays: map[string]Size{}, files: map[string]Size{}}
	root := p.document(text)
	if p.err != nil {
		return nil, p.err
	}
	s := p.script(root)
	if p.err == nil {
		return s, nil
	}
	return nil, p.err
}

func (p *parser) script(root *yaml.Node) *Script {
	top := p.record(root, "the script")
	p.refuseUnknown(top, "name", "min_actor_memory", "steps")
	s := &Script{Name: value(&p.reader, top, "name", parseName), MinActorMemory: value(&p.reader, top, "min_actor_memory", ParseSize)}
	for i, n := range p.list(top, "steps") {
		if p.err == nil {
			s.Steps = append(s.Steps, p.step(n, i+1))
		}
	}
	p.errorPrefix = ""
	line := p.required(top, "min_actor_memory").Line
	s.RAM = total(p.arrays)
	s.Files = total(p.files)
	if both := s.RAM + s.Files; s.RAM < 0 || s.Files < 0 || both < 0 {
		p.fail(line, "the declared RAM and files are more bytes than 63 bits can count; write smaller sizes")
	} else if s.MinActorMemory < both {
		p.fail(line, "min_actor_memory is %v, but the script declares %v of RAM and %v of files; raise it to at least %v", s.MinActorMemory, s.RAM, s.Files, both)
	}
	return s
}

// total adds the sizes up, and returns a negative number on overflow.
func total(largest map[string]Size) (sum Size) {
	for _, size := range largest {
		if size > math.MaxInt64-sum {
			return -1
		}
		sum += size
	}
	return sum
}

func (p *parser) step(n *yaml.Node, number int) (step Step) {
	p.errorPrefix = fmt.Sprintf("step %d: ", number)
	rec := p.record(n, "it")
	place := fmt.Sprintf("step %d", number)
	if name := rec.get("name"); !isNull(name) && name.Value != "" {
		place += fmt.Sprintf(" (%.60q)", name.Value)
	}
	p.errorPrefix = place + ": "
	p.refuseUnknown(rec, "name", "agent", "think", "ops")
	step.Name = value(&p.reader, rec, "name", parseStepName)
	if first, taken := p.stepNumbers[step.Name]; taken {
		p.fail(rec.line, "step %d has the same name; rename one of them", first)
	}
	p.stepNumbers[step.Name] = number
	step.Agent = value(&p.reader, rec, "agent", parseProse)
	step.Think = value(&p.reader, rec, "think", parseThink)
	for i, n := range p.list(rec, "ops") {
		if p.err == nil {
			p.errorPrefix = fmt.Sprintf("%s, op %d: ", place, i+1)
			step.Ops = append(step.Ops, p.op(n))
		}
	}
	return step
}

func argumentsOf(kind actor.Kind) []string {
	switch kind {
	case actor.Ingest, actor.WriteDisk, actor.FillRAM, actor.ChurnRAM:
		return []string{"key", "size"}
	case actor.ReadDiskDigest, actor.ReadDiskData, actor.WalkRAM:
		return []string{"key"}
	case actor.BurnCPU:
		return []string{"millis", "parallel"}
	case actor.Dwell:
		return []string{"millis"}
	}
	return nil
}

func (p *parser) op(n *yaml.Node) (op actor.Op) {
	rec := p.record(n, "it")
	if len(rec.fields) != 1 {
		p.fail(rec.line, `it has %d keys, but an op has one, its kind; write it like "- write_disk: {key: out, size: 2Mi}"`, len(rec.fields))
		return op
	}
	op.Kind = p.kind(rec.fields[0].key)
	args := p.record(rec.fields[0].value, "the value of "+string(op.Kind))
	taken := argumentsOf(op.Kind)
	args.line = rec.line
	for _, f := range args.fields {
		if !slices.Contains(taken, f.key.Value) {
			p.fail(f.key.Line, "%s does not take %.40q; it takes %s", op.Kind, f.key.Value, cmp.Or(strings.Join(taken, " and "), "nothing"))
		}
	}
	for _, name := range taken {
		switch {
		case name == "key":
			op.Key = value(&p.reader, args, name, parseKey)
		case name == "size":
			op.Size = int64(value(&p.reader, args, name, ParseSize))
		case name == "millis":
			op.Millis = value(&p.reader, args, name, wholeNumber(1, maxDuration.Milliseconds()))
		case isNull(args.get(name)):
			op.Parallel = 1
		default:
			op.Parallel = max(value(&p.reader, args, name, wholeNumber(0, maxParallel)), 1)
		}
	}
	p.track(op, rec.line)
	return op
}

func (p *parser) kind(n *yaml.Node) actor.Kind {
	if !slices.Contains(Kinds(), actor.Kind(n.Value)) {
		var names []string
		for _, kind := range Kinds() {
			names = append(names, string(kind))
		}
		p.fail(n.Line, "unknown kind %.40q; %s", n.Value, tomldoc.Advice(n.Value, names))
	}
	return actor.Kind(n.Value)
}

// track notes what an op writes, and refuses one that uses what nothing has written yet.
func (p *parser) track(op actor.Op, line int) {
	switch op.Kind {
	case actor.Ingest, actor.WriteDisk:
		p.files[op.Key] = max(p.files[op.Key], Size(op.Size))
	case actor.FillRAM:
		p.arrays[op.Key] = max(p.arrays[op.Key], Size(op.Size))
	case actor.ReadDiskDigest, actor.ReadDiskData:
		if p.files[op.Key] == 0 {
			p.fail(line, "%s reads the file %q before it is written; put an ingest or a write_disk of that key earlier", op.Kind, op.Key)
		}
	case actor.ChurnRAM, actor.WalkRAM:
		if p.arrays[op.Key] == 0 {
			p.fail(line, "%s uses the array %q before it is filled; put a fill_ram of that key earlier", op.Kind, op.Key)
		}
	}
	if len(p.files)+len(p.arrays) > maxKeys {
		p.fail(line, "the script has more than %d arrays and files; reuse some keys", maxKeys)
	}
}
