package anthropic

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// frame encodes one message of AWS's event stream, whose headers are given as names and values in turn.
func frame(t *testing.T, payload string, headers ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for pair := range slices.Chunk(headers, 2) {
		message.Headers.Set(pair[0], eventstream.StringValue(pair[1]))
	}
	var out bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&out, message); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func chunk(t *testing.T, data string) string {
	payload, _ := json.Marshal(map[string][]byte{"bytes": []byte(data)})
	return frame(t, string(payload), ":message-type", "event", ":event-type", "chunk")
}

func replyOfBedrock(t *testing.T, contentType, body string) (model.Reply, error) {
	server := wire.RoundTripper(func(*http.Request) (*http.Response, error) {
		header := http.Header{"Content-Type": {contentType}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
	client := NewBedrock(&wire.Endpoint{Idle: time.Minute, HTTP: wire.Client(server)})
	return client.Reply(t.Context(), model.Request{Model: "bedrock/claude"})
}

const (
	textEvent = `{"type":"content_block_start","content_block":{"type":"text","text":"Hi"}}`
	stopEvent = `{"type":"message_stop"}`
)

func TestBedrockStreamsThatSucceed(t *testing.T) {
	unknown := frame(t, "?", ":message-type", "event", ":event-type", "novel")
	for contentType, body := range map[string]string{
		eventStreamType + "; charset=utf-8": chunk(t, textEvent) + unknown + chunk(t, stopEvent),
		"text/event-stream":                 "data: " + textEvent + "\n\ndata: " + stopEvent + "\n\n",
	} {
		reply, err := replyOfBedrock(t, contentType, body)
		if err != nil || reply.Message.Text() != "Hi" {
			t.Errorf("%s: reply = %+v, %v", contentType, reply, err)
		}
	}
}

func TestBedrockStreamsThatFail(t *testing.T) {
	exception := func(kind, payload string) string {
		return frame(t, payload, ":message-type", "exception", ":exception-type", kind)
	}
	stop := chunk(t, stopEvent)
	for _, c := range []struct {
		about, ending string
		fault         event.Fault
		words         string
	}{
		{"throttled", exception("throttlingException", `{"message":"Slow down"}`), event.FaultTransient, "Slow down"},
		{"invalid", exception("validationException", `{"message":"No such field"}`), event.FaultRequest, "No such field"},
		{"too long", exception("validationException", `{"message":"Input is too long"}`), event.FaultOverflow, "Input is too long"},
		{"unreadable exception", exception("oddException", "<"), event.FaultTransient, "oddException"},
		{"error", frame(t, "", ":message-type", "error", ":error-code", "InternalFailure", ":error-message", "It broke"), event.FaultTransient, "It broke"},
		{"no last event", "", event.FaultTransient, "unexpected EOF"},
		{"cut inside a frame", stop[:len(stop)/2], event.FaultTransient, "broke off"},
		{"damaged frame", strings.Replace(stop, "bytes", "bites", 1), event.FaultTransient, "checksum"},
	} {
		_, err := replyOfBedrock(t, eventStreamType, chunk(t, textEvent)+c.ending)
		var fault *model.Error
		if !errors.As(err, &fault) || fault.Fault != c.fault || !strings.Contains(fault.Message, c.words) {
			t.Errorf("%s: got %#v, want a fault of kind %s with %q", c.about, err, c.fault, c.words)
		}
	}
}
