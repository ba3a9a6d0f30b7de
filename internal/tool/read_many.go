package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// readFiles gives each file an equal share of the room that those before it left. It fails only if none can be read.
func (b *Box) readFiles(ctx context.Context, paths []string, limit int) Outcome {
	out := Outcome{Failed: true, Digests: map[string]string{}}
	var text strings.Builder
	for i, path := range paths {
		header := "==> " + clip(showName(path), maxLineWidth/10) + " <==\n"
		room := limit - text.Len() - len(header) - footerRoom
		if i > 0 && room < minLimit {
			fmt.Fprintf(&text, "[No room for the last %s, from %s on. Ask again for those.]", count(len(paths)-i, "file"), clip(showName(path), 60))
			break
		}
		share := min(room, max(room/(len(paths)-i), minLimit))
		one, err := b.dispatch(ctx, args{tool: ReadFile, path: path}, share)
		if err != nil {
			one.Text = clip("[Not read: "+err.Error()+"]", share)
		}
		if hidden, ok := errors.AsType[hiddenError](err); ok {
			out.Denial = string(hidden)
		}
		out.Failed = out.Failed && err != nil
		if one.Digest != "" {
			out.Digests[one.Path] = one.Digest
		}
		text.WriteString(header + one.Text + "\n")
	}
	out.Text = strings.TrimSuffix(text.String(), "\n")
	return out
}
