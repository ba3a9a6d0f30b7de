package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

// maxManifestBytes is enough for the most files with the longest paths.
const maxManifestBytes = 16 << 20

// Provenance opens both kinds of manifest.
type Provenance struct {
	SchemaVersion int    `yaml:"schema_version" json:"schema_version"`
	Application   string `yaml:"application" json:"application"`
	// Source is the catalog's or, with no catalog, the application's.
	Source            Source   `yaml:"source" json:"source"`
	ApplicationSource Revision `yaml:"application_source" json:"application_source"`
}

// Source says where shared blueprints came from.
type Source struct {
	// Kind is "release" for a clean tree exactly on the tag CompatibleRelease, and otherwise "checkout".
	Kind              string `yaml:"kind" json:"kind"`
	CompatibleRelease string `yaml:"compatible_release" json:"compatible_release"`
	Release           string `yaml:"release,omitempty" json:"release,omitempty"`
	Revision          `yaml:",inline"`
}

// Revision is the state of a checkout.
type Revision struct {
	Commit string `yaml:"revision" json:"revision"`
	Dirty  bool   `yaml:"dirty" json:"dirty"`
}

// Manifest describes one role's shard.
type Manifest struct {
	Provenance `yaml:",inline"`
	Role       string `yaml:"role"`
	// Profile is one of Files, or the name of a built-in blueprint when there are none.
	Profile    string      `yaml:"profile"`
	MountPath  string      `yaml:"mount_path"`
	Files      []string    `yaml:"files"`
	ConfigMaps []ConfigMap `yaml:"config_maps"`
	Checksum   string      `yaml:"checksum"`
}

// ConfigMap is one partition of a shard.
type ConfigMap struct {
	Index     int      `yaml:"index"`
	SizeBytes int      `yaml:"size_bytes"`
	Files     []string `yaml:"files"`
	// Keys gives each of Files its ConfigMapKey.
	Keys map[string]string `yaml:"keys"`
}

// Deployment describes a package.
type Deployment struct {
	Provenance            `yaml:",inline"`
	MountPath             string  `yaml:"mount_path" json:"mount_path"`
	ImageContainsProfiles bool    `yaml:"image_contains_profiles" json:"image_contains_profiles"`
	PayloadLimitBytes     int     `yaml:"config_map_payload_limit_bytes" json:"config_map_payload_limit_bytes"`
	Shards                []Shard `yaml:"shards" json:"shards"`
}

// Shard is a role's entry in a Deployment. Path and Manifest are relative to the package.
type Shard struct {
	Role       string `yaml:"role" json:"role"`
	Path       string `yaml:"path" json:"path"`
	Profile    string `yaml:"profile" json:"profile"`
	Manifest   string `yaml:"manifest" json:"manifest"`
	ConfigMaps int    `yaml:"config_maps" json:"config_maps"`
}

func manifestPath(role string) string { return manifestsDir + "/" + role + ".yaml" }

func (s *shard) manifest(from Provenance) *Manifest {
	m := &Manifest{Provenance: from, Role: s.role, Profile: s.profile, MountPath: MountPath, ConfigMaps: partition(s.files), Checksum: checksum(s.files)}
	for _, f := range s.files {
		m.Files = append(m.Files, f.path)
	}
	return m
}

// ReadManifest reads a role's manifest, and checks its form but not its shard.
func ReadManifest(name string) (*Manifest, error) {
	m := new(Manifest)
	err := readYAML(name, m)
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used as a role's manifest: %w; name a file that `tenon package` wrote in %s/", name, err, manifestsDir)
	}
	return m, nil
}

func readYAML(name string, into any) error {
	data, err := readAtMost(name, maxManifestBytes)
	if err != nil {
		return err
	}
	if len(data) > maxManifestBytes {
		return fmt.Errorf("it is larger than %d MiB", maxManifestBytes>>20)
	}
	return yaml.Unmarshal(data, into)
}

func (m *Manifest) check() error {
	switch {
	case m.SchemaVersion != schemaVersion:
		return fmt.Errorf("its schema_version is %d, and this release reads %d", m.SchemaVersion, schemaVersion)
	case !slices.Contains(Roles(), m.Role):
		return fmt.Errorf("its role is %.80q", m.Role)
	case len(m.Files) > maxFiles:
		return errors.New("it lists more than 10,000 files")
	case !slices.Contains(m.Files, m.Profile) && (len(m.Files) > 0 || !slices.Contains(blueprint.Builtins(), m.Profile)):
		return fmt.Errorf("its profile %.300q is not among its files", m.Profile)
	}
	for _, path := range m.Files {
		if _, err := ConfigMapKey(path); err != nil || !fs.ValidPath(path) {
			return fmt.Errorf("%.300q is no path within a shard", path)
		}
	}
	return nil
}
