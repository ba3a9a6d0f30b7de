package pack

import (
	"fmt"
	"path/filepath"
)

// Open checks a role's shard against its manifest, and returns the role and the path of its entry blueprint.
// An empty dir is the shard that `tenon package` put beside the manifest.
//
// For a role that names a built-in blueprint it returns that name, which blueprint.Load takes too. Links are followed,
// as Kubernetes projects files through them. Files that the manifest does not list are ignored: no blueprint reaches them.
func Open(manifest, dir string) (role, blueprint string, err error) {
	m, err := ReadManifest(manifest)
	if err != nil {
		return "", "", err
	}
	if dir == "" {
		dir = filepath.Join(filepath.Dir(manifest), "..", m.Role)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	if err := m.verify(dir); err != nil {
		return "", "", fmt.Errorf("the %s's shard in %s does not match %s: %w; run `tenon package` again, and deploy the shard with its manifest", m.Role, dir, manifest, err)
	}
	if len(m.Files) == 0 {
		return m.Role, m.Profile, nil
	}
	return m.Role, filepath.Join(dir, filepath.FromSlash(m.Profile)), nil
}

func (m *Manifest) verify(dir string) error {
	var files []*file
	total := 0
	for _, path := range m.Files {
		content, err := readAtMost(filepath.Join(dir, filepath.FromSlash(path)), PartitionBytes)
		if err != nil {
			return err
		}
		total += len(content)
		if len(content) > PartitionBytes || total > maxBytes {
			return fmt.Errorf("%s is larger than a shard allows", path)
		}
		files = append(files, &file{path: path, content: content})
	}
	if sum := checksum(files); sum != m.Checksum {
		return fmt.Errorf("its checksum is %s, not %.80s", sum, m.Checksum)
	}
	return nil
}
