package toolbox

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/show"
)

// Present masks and cuts a reply as it would a command's output. What is not text is saved where commands can read it.
func (b *Box) Present(reply tool.Reply, limit int) tool.Outcome {
	out := tool.Outcome{Failed: reply.Failed}
	output := newCapture(min(max(limit, tool.MinLimit), tool.MaxLimit), b.opts.Mask, b.spills)
	saved := 0
	for i, part := range reply.Parts {
		text := part.Text
		if len(part.Data) > 0 {
			text = fmt.Sprintf("[%s, %s", show.Clip(b.opts.Mask(text), 300), show.ByteSize(int64(len(part.Data))))
			if picture, ok := pictureOf(part.Data); ok && len(out.Images) < maxImages {
				out.Images = append(out.Images, picture)
			}
			saved++
			if saved <= maxSpillFiles/2 {
				text += b.saveData(part.Data)
			}
			text += "]"
		}
		if i < len(reply.Parts)-1 {
			text = show.EndLine(text)
		}
		output.add([]byte(text))
	}
	output.finish()
	out.Text = strings.TrimSuffix(output.Render(""), "\n")
	return out
}

// saveData returns the words that say where the data is, if it could be kept whole.
func (b *Box) saveData(data []byte) string {
	f := b.spills.createAs("data-*")
	f.write([]byte(b.opts.Mask(string(data))))
	f.close()
	if f == nil || f.partial {
		return ""
	}
	return ", saved as " + f.file.Name()
}
