package stored

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal/store"
)

// maxTextBytes keeps the comparison of two versions of a file quick.
const maxTextBytes = 1 << 20

// Text returns the content of one side of a change that a run recorded, or "" where the file does not exist.
// A file that is large or is not text gives an error that says so.
func Text(ctx context.Context, s *store.Store, run, side string) (string, error) {
	_, object, exists := strings.Cut(side, ":")
	if !exists {
		return "", nil
	}
	first, err := s.At(run, 1)
	if err != nil {
		return "", err
	}
	started, ok := first.Event.Body.(*event.RunStarted)
	if !ok {
		return "", fmt.Errorf("%s is not a run", run)
	}
	var content head
	if workspace.Blob(ctx, s.Dir, started.Objects, object, &content) != nil {
		return "", errors.New("the state folder has no copy")
	}
	text := content.kept.String()
	switch {
	case len(text) > maxTextBytes:
		return "", errors.New("the file has over 1 MiB")
	case strings.Contains(text, "\x00"), workspace.IsStandIn(content.kept.Bytes()):
		return "", errors.New("the file is binary, or its content is not recorded")
	}
	return text, nil
}
