package pack

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// PartitionBytes is the most that the keys and contents of one ConfigMap may add up to.
const PartitionBytes = 900 << 10

// maxKeyBytes is Kubernetes' limit on a ConfigMap's key.
const maxKeyBytes = 253

var errUnshardable = errors.New("is unshardable: with its key it is larger than one ConfigMap's 900 KiB (921,600 bytes); shorten it")

// ConfigMapKey returns the key under which a ConfigMap holds the file at a shard's path, unless Kubernetes would refuse it.
func ConfigMapKey(path string) (string, error) {
	key := keyOf(path)
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
	}
	switch {
	case key == "" || key == "." || strings.HasPrefix(key, "..") || strings.ContainsFunc(key, foreign):
		return "", fmt.Errorf("the ConfigMap key %.300q may have only ASCII letters, digits, -, _ and ., and not start with two dots; rename the file or its folder", key)
	case len(key) > maxKeyBytes:
		return "", fmt.Errorf("the ConfigMap key %.300q is longer than %d characters; shorten the path", key, maxKeyBytes)
	}
	return key, nil
}

func keyOf(path string) string { return strings.ReplaceAll(path, "/", "__") }

func (f *file) cost() int { return len(keyOf(f.path)) + len(f.content) }

// partition fills ConfigMaps with the files, in their order.
func partition(files []*file) []ConfigMap {
	maps := []ConfigMap{}
	for _, f := range files {
		if len(maps) == 0 || maps[len(maps)-1].SizeBytes+f.cost() > PartitionBytes {
			maps = append(maps, ConfigMap{Index: len(maps), Keys: map[string]string{}})
		}
		last := &maps[len(maps)-1]
		last.SizeBytes += f.cost()
		last.Files = append(last.Files, f.path)
		last.Keys[f.path] = keyOf(f.path)
	}
	return maps
}

func checksum(files []*file) string {
	sum := sha256.New()
	for _, f := range files {
		sum.Write([]byte(f.path + "\x00"))
		sum.Write(f.content)
		sum.Write([]byte{0})
	}
	return hex.EncodeToString(sum.Sum(nil))
}
