package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream/eventstreamapi"

	"github.com/tenon/tenon/internal/model/wire"
)

const eventStreamType = "application/vnd.amazon.eventstream"

// NewBedrock returns a client of Amazon Bedrock. e.HTTP signs each request, or adds a bearer token.
func NewBedrock(e *wire.Endpoint) *Client {
	// The operator may set these headers as for Anthropic's own API, but Bedrock reads them from the body.
	e = e.WithHeader("Anthropic-Version", bedrockVersion)
	version := takeHeader(e, "Anthropic-Version")
	betas := splitList(takeHeader(e, "Anthropic-Beta"))
	profile := takeHeader(e, "Anthropic-User-Profile-Id")

	return newClient(e, func(body *request) wire.Exchange {
		path := "model/" + url.PathEscape(body.Model) + "/invoke-with-response-stream"
		// The path names the model and asks for a stream, and Bedrock refuses both in the body.
		body.Model = ""
		body.Stream = false
		body.Version = version
		body.Betas = betas
		body.UserProfile = profile
		return wire.Exchange{URL: e.URL(path), Body: body, Split: splitBedrock}
	})
}

// takeHeader removes a header from e and returns its value.
func takeHeader(e *wire.Endpoint, name string) string {
	value := e.Headers[name]
	delete(e.Headers, name)
	return value
}

// splitList returns the items of a header's comma-separated list.
func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if !wire.Blank(item) {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// splitBedrock is the wire.Splitter for AWS's binary event stream. A gateway may send server-sent events in its place.
func splitBedrock(res *http.Response, emit func([]byte) error) error {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	if mediaType != eventStreamType {
		return wire.SplitEvents(res, emit)
	}
	frames := eventstream.NewDecoder()
	for {
		frame, err := frames.Decode(res.Body, nil)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		data, err := eventIn(frame)
		if err != nil {
			return err
		}
		if len(data) == 0 {
			continue
		}
		if err := emit(data); err != nil {
			return err
		}
	}
}

// eventIn returns the event of the Messages API that a frame carries, or nil if the frame is of another kind.
func eventIn(frame eventstream.Message) ([]byte, error) {
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	switch header(eventstreamapi.MessageTypeHeader) {
	case eventstreamapi.EventMessageType:
		if header(eventstreamapi.EventTypeHeader) != "chunk" {
			return nil, nil
		}
		var chunk struct{ Bytes []byte }
		err := json.Unmarshal(frame.Payload, &chunk)
		return chunk.Bytes, err
	case eventstreamapi.ExceptionMessageType:
		kind := header(eventstreamapi.ExceptionTypeHeader)
		var exception struct{ Message string }
		if err := json.Unmarshal(frame.Payload, &exception); err != nil {
			return nil, fmt.Errorf("read the exception %s: %w", kind, err)
		}
		return errorEvent(kind, exception.Message)
	case eventstreamapi.ErrorMessageType:
		return errorEvent(header(eventstreamapi.ErrorCodeHeader), header(eventstreamapi.ErrorMessageHeader))
	}
	return nil, nil
}

// errorEvent writes a failure that Bedrock reports as the Messages API would, so that both are sorted alike.
func errorEvent(kind, message string) ([]byte, error) {
	detail := map[string]string{"type": kind, "message": cmp.Or(message, "UnknownError")}
	return wire.Encode(map[string]any{"type": "error", "error": detail})
}
