package mcpclient

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/tool"
)

func replyOf(result *mcp.CallToolResult) tool.Reply {
	reply := tool.Reply{Failed: result.IsError}
	for _, content := range result.Content {
		reply.Parts = append(reply.Parts, partOf(content))
	}
	// Most servers repeat their structured content as text.
	repeats := func(p tool.Part) bool {
		var value any
		return json.Unmarshal([]byte(p.Text), &value) == nil && reflect.DeepEqual(value, result.StructuredContent)
	}
	if result.StructuredContent != nil && !slices.ContainsFunc(reply.Parts, repeats) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(result.StructuredContent) == nil {
			reply.Parts = append(reply.Parts, tool.Part{Text: text.String()})
		}
	}
	return reply
}

func partOf(content mcp.Content) tool.Part {
	switch c := content.(type) {
	case *mcp.TextContent:
		return tool.Part{Text: c.Text}
	case *mcp.ImageContent:
		return tool.Part{Text: "Image: " + c.MIMEType, Data: c.Data}
	case *mcp.AudioContent:
		return tool.Part{Text: "Audio: " + c.MIMEType, Data: c.Data}
	case *mcp.ResourceLink:
		return tool.Part{Text: strings.TrimSpace(fmt.Sprintf("[Link to %s: %s] %s", c.URI, cmp.Or(c.Title, c.Name), c.Description))}
	case *mcp.EmbeddedResource:
		if c.Resource != nil {
			return resourcePart(c.Resource)
		}
	}
	return tool.Part{Text: "[Content of a kind that tenon does not read]"}
}

func resourcePart(r *mcp.ResourceContents) tool.Part {
	readable := strings.HasPrefix(r.MIMEType, "text/") && utf8.Valid(r.Blob)
	if len(r.Blob) > 0 && !readable {
		return tool.Part{Text: strings.TrimSuffix("Resource "+r.URI+": "+r.MIMEType, ": "), Data: r.Blob}
	}
	return tool.Part{Text: fmt.Sprintf("[Resource %s]\n%s%s", r.URI, r.Text, r.Blob)}
}
