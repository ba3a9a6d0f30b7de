package agentcli

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"
)

// sharedFile is a file of the user's that a home holds too.
type sharedFile struct {
	Path string `json:"path"`
	// Digest is that of its content when both sides last had the same.
	Digest []byte `json:"digest"`
	// Entries has the digests of the objects in that content, by key. Each is one sign-in.
	Entries map[string][]byte `json:"entries,omitempty"`
}

func newSharedFile(path string, content []byte) sharedFile {
	f := sharedFile{Path: path, Digest: digestOf(content), Entries: map[string][]byte{}}
	for key, entry := range objectIn(content) {
		if _, isObject := entry.(map[string]any); isObject {
			f.Entries[key] = digestOfEntry(entry)
		}
	}
	return f
}

func digestOf(content []byte) []byte {
	sum := sha256.Sum256(content)
	return sum[:]
}

func digestOfEntry(entry any) []byte {
	text, _ := json.Marshal(entry) // it came from JSON
	return digestOf(text)
}

// objectIn returns nil for anything but a whole JSON object.
func objectIn(content []byte) (object map[string]any) {
	if json.Unmarshal(content, &object) != nil {
		return nil
	}
	return object
}

// keepInStep gives a renewal in the home to the user, and a change of the user's to the home. It returns what both
// then hold, or nil if that has not changed.
func (f sharedFile) keepInStep(root *os.Root, name string) (content []byte, err error) {
	users, err := f.copyRenewalBack(root, name)
	if err != nil || bytes.Equal(digestOf(users), f.Digest) || secretsIn(objectIn(users), false) == nil {
		return nil, err
	}
	if homes, _ := readBeneath(root.Name(), name); bytes.Equal(homes, users) {
		return users, nil
	}
	temporary := name + "-" + rand.Text()
	defer root.Remove(temporary) //nolint:errcheck // it is gone once it has been renamed
	if err := root.WriteFile(temporary, users, 0o600); err != nil {
		return nil, err
	}
	return users, root.Rename(temporary, name)
}

// copyRenewalBack gives the user the sign-ins that the CLI has renewed, but for any that the user's side has changed
// meanwhile. It returns what the user's file then holds.
func (f sharedFile) copyRenewalBack(root *os.Root, name string) (users []byte, err error) {
	renewed, _ := readBeneath(root.Name(), name)
	users, _ = os.ReadFile(f.Path)
	if bytes.Equal(renewed, users) || bytes.Equal(digestOf(renewed), f.Digest) {
		return users, nil
	}
	if !bytes.Equal(digestOf(users), f.Digest) {
		renewed = f.merge(users, renewed)
	}
	if !keepsTokens(users, renewed) {
		return users, nil
	}
	stillUnchanged := func() error {
		if current, _ := os.ReadFile(f.Path); !bytes.Equal(current, users) {
			return errors.New("the user's sign-in has just changed")
		}
		return nil
	}
	return renewed, replaceFileAfter(stillUnchanged, f.Path, renewed)
}

// merge returns the user's content with the entries that only the home has changed, or nil if there are none.
// The user's own session also rewrites the file for other sign-ins, such as those of MCP servers.
func (f sharedFile) merge(users, homes []byte) (merged []byte) {
	object := objectIn(users)
	for key, entry := range objectIn(homes) {
		usersIsUnchanged := bytes.Equal(digestOfEntry(object[key]), f.Entries[key])
		if usersIsUnchanged && !bytes.Equal(digestOfEntry(entry), f.Entries[key]) {
			object[key] = entry
			merged, _ = json.Marshal(object) // it came from JSON
		}
	}
	return merged
}

// keepsTokens reports whether each entry of a sign-in that held a token still holds one.
func keepsTokens(old, renewed []byte) bool {
	before := objectIn(old)
	after := objectIn(renewed)
	for key := range before {
		if secretsIn(pick(before, key), false) != nil && secretsIn(pick(after, key), false) == nil {
			return false
		}
	}
	return before != nil && secretsIn(after, false) != nil
}
