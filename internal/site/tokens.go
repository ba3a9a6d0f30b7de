package site

import (
	"context"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/sandbox/secret"
)

// harmlessTokens are those that a mask would keep from nobody: the project's own, and those that a model has written.
type harmlessTokens struct {
	// searched guards the one search of the tracked files, which waits for the first token in a result.
	searched sync.Once
	tracked  map[string]bool
	written  sync.Map
}

// NoteWritten keeps the tokens in a model's own text from being masked, so that it can read the fixtures that it makes.
func (s *Site) NoteWritten(text string) {
	for _, token := range secret.Tokens(text) {
		s.harmless.written.Store(token, true)
	}
}

// maskTokens hides what has the unmistakable form of a secret, wherever it comes from.
func (s *Site) maskTokens(text string) string {
	tokens := secret.Tokens(text)
	if tokens == nil {
		return text
	}
	h := &s.harmless
	h.searched.Do(func() { h.tracked = s.Files.TrackedTokens(context.Background()) })
	tokens = slices.DeleteFunc(tokens, func(token string) bool {
		_, isWritten := h.written.Load(token)
		return isWritten || h.tracked[token]
	})
	return secret.NewMasker(tokens...).Mask(text)
}

// MaskOutput hides the guard's secrets and any token, in a text that comes from a command or a file.
func (s *Site) MaskOutput(text string) string { return s.maskTokens(s.Guard.Mask(text)) }
