package pack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host/blueprintfile"
)

// Result is what was packaged.
type Result struct {
	Deployment
	// Warnings are those of the roles' blueprints.
	Warnings blueprint.Findings `json:"warnings"`
}

// Write puts the package at out, which must be absent, empty or an earlier package. On an error, out is as it was.
func (p *Package) Write(ctx context.Context, out string) (*Result, error) {
	target, nearby, err := locate(out)
	if err == nil {
		err = p.checkReplaceable(target)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was written to %s: %w; name a new folder with --out", out, err)
	}
	from, err := p.provenance(ctx, target)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(nearby, ".tenon-package-")
	if err != nil {
		return nil, fmt.Errorf("nothing was written to %s: %w", out, err)
	}
	staged := filepath.Join(scratch, "new")
	earlier := filepath.Join(scratch, "old")
	result, err := p.stage(ctx, staged, from)
	if err == nil {
		err = swap(staged, target, earlier)
	}
	if !errors.Is(err, errNotRestored) {
		os.RemoveAll(scratch)
	}
	return result, err
}

// Check is Write to a scratch folder, which it removes.
func (p *Package) Check(ctx context.Context) (warnings blueprint.Findings, err error) {
	scratch, err := os.MkdirTemp("", "tenon-package-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	result, err := p.stage(ctx, scratch, Provenance{SchemaVersion: schemaVersion})
	if err != nil {
		return nil, err
	}
	return result.Warnings, nil
}

// stage writes the package, and loads each role from its shard as a server would.
func (p *Package) stage(ctx context.Context, dir string, from Provenance) (*Result, error) {
	result := &Result{Deployment{Provenance: from, MountPath: MountPath, PayloadLimitBytes: PartitionBytes}, blueprint.Findings{}}
	var faults []string
	for _, s := range p.shards {
		m := s.manifest(from)
		if err := s.write(ctx, dir, m); err != nil {
			return nil, err
		}
		result.Shards = append(result.Shards, Shard{Role: s.role, Path: s.role, Profile: s.profile, Manifest: manifestPath(s.role), ConfigMaps: len(m.ConfigMaps)})
		findings, err := p.load(s, dir)
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			if f.Severity == blueprint.Error || f.Unbuilt {
				f.Severity = blueprint.Error
				faults = append(faults, fmt.Sprintf("the %s, %q: %s", s.role, p.app.roles[s.role].Text, f))
			} else if !slices.Contains(result.Warnings, f) {
				result.Warnings = append(result.Warnings, f)
			}
		}
	}
	if err := refusal(faults); err != nil {
		return nil, err
	}
	return result, errors.Join(ctx.Err(), writeYAML(dir, DeploymentFile, result.Deployment))
}

func (s *shard) write(ctx context.Context, dir string, m *Manifest) error {
	if err := os.MkdirAll(filepath.Join(dir, s.role), 0o755); err != nil {
		return err
	}
	for _, f := range s.files {
		if err := errors.Join(ctx.Err(), writeFile(dir, s.role+"/"+f.path, f.content)); err != nil {
			return fmt.Errorf("%s: %q cannot be copied, and nothing was written: %w", f.namedBy.Position(), f.namedBy.Text, err)
		}
	}
	return writeYAML(dir, manifestPath(s.role), m)
}

// load loads a role's blueprint from its written shard. The findings name the source files, which the user can edit.
func (p *Package) load(s *shard, dir string) (blueprint.Findings, error) {
	_, entry, err := Open(filepath.Join(dir, filepath.FromSlash(manifestPath(s.role))), "")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, f := range s.files {
		sources[filepath.Join(dir, s.role, filepath.FromSlash(f.path))] = f.source
	}
	_, findings := blueprintfile.Load(entry)
	for i, f := range findings {
		if source, ok := sources[f.File]; ok {
			findings[i].File = p.app.shown(source)
		}
	}
	return findings, nil
}

func writeYAML(dir, path string, v any) error {
	data, err := yaml.Dump(v, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	return writeFile(dir, path, data)
}

func writeFile(dir, path string, content []byte) error {
	name := filepath.Join(dir, filepath.FromSlash(path))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}
