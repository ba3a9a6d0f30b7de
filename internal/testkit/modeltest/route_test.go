package modeltest

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"
)

func TestOnlyTheKeyIsAccepted(t *testing.T) {
	s := start(t, always(Say("ok")), Options{Key: "secret"})
	for _, c := range []struct {
		protocol       Protocol
		header, prefix string
	}{
		{Anthropic, "X-Api-Key", ""}, {Anthropic, "Authorization", "Bearer "}, {Responses, "Authorization", "Bearer "},
		{Chat, "Authorization", "Bearer "}, {Gemini, "X-Goog-Api-Key", ""},
	} {
		ask(c.protocol, "hello").with(c.header, c.prefix+"secret").accepted(t, s)
		contains(t, ask(c.protocol, "hello").with(c.header, c.prefix+"wrong").post(t, s).joined("error.message"), "key")
	}
	equal(t, "refusals", len(s.Refusals()), 5)
	equal(t, "environment", strings.Join(s.Env(Responses), " "), "OPENAI_API_KEY=secret OPENAI_BASE_URL="+s.URL()+"/v1")
}

const (
	cloudClaude = `{"anthropic_version":"2023-06-01","max_tokens":99,"messages":[` + hello + `]}`
	bedrockPath = "/model/us.anthropic.claude-sonnet-5-v1%3A0/invoke"
)

func TestCloudRoutes(t *testing.T) {
	const project = "/projects/p/locations/global/publishers/"
	bearer, azureKey := []string{"Authorization", "Bearer token"}, []string{"Api-Key", Key}
	signed := []string{"Authorization", "AWS4-HMAC-SHA256 Credential=c, SignedHeaders=host, Signature=s", "X-Amz-Date", "20260101T000000Z"}
	for _, c := range []struct {
		wire
		protocol Protocol
		model    string
	}{
		{wire{bedrockPath, cloudClaude, signed}, Anthropic, "us.anthropic.claude-sonnet-5-v1:0"},
		{wire{"/v1" + project + "anthropic/models/claude-opus-5:streamRawPredict", cloudClaude, bearer}, Anthropic, "claude-opus-5"},
		{wire{"/v1beta1" + project + "google/models/gemini-4-argon:streamGenerateContent?alt=sse", ask(Gemini, "hello").body, bearer}, Gemini, "gemini-4-argon"},
		{wire{"/openai/v1/responses", ask(Responses, "hello").body, azureKey}, Responses, "gpt-6.1-sol"},
		{wire{"/openai/responses?api-version=preview", ask(Responses, "hello").body, azureKey}, Responses, "gpt-6.1-sol"},
	} {
		s := start(t, always(Say("x")), Options{})
		contains(t, c.accepted(t, s).body, `"x"`)
		equal(t, "protocol", s.Requests()[0].Protocol, c.protocol)
		equal(t, "model", s.Requests()[0].Model, c.model)
		if status := (wire{c.path, c.body, nil}).post(t, s).status; status != 401 && status != 403 {
			t.Errorf("%s without credentials: status %d", c.path, status)
		}
	}
}

func TestWrongPathsAreRefused(t *testing.T) {
	s := start(t, Sequence(), Options{})
	for _, path := range []string{"/responses", "/openai/responses", "/models/m:generateContent", "/v1beta/v1beta"} {
		equal(t, path, wire{path, ask(Responses, "hello").body, []string{"Api-Key", Key}}.post(t, s).status, 404)
	}
	equal(t, "refusals", len(s.Refusals()), 4)
}

func TestBedrockFramesItsStream(t *testing.T) {
	s := start(t, always(Say("hello there")), Options{})
	r := wire{bedrockPath + "-with-response-stream", cloudClaude, []string{"Authorization", "Bearer token"}}.accepted(t, s)
	equal(t, "content type", r.header.Get("Content-Type"), bedrockStreamType)
	var events reply
	for rest := []byte(r.body); len(rest) > 0; {
		size, headers := binary.BigEndian.Uint32(rest), binary.BigEndian.Uint32(rest[4:])
		equal(t, "prelude checksum", binary.BigEndian.Uint32(rest[8:]), crc32.ChecksumIEEE(rest[:8]))
		equal(t, "checksum", binary.BigEndian.Uint32(rest[size-4:]), crc32.ChecksumIEEE(rest[:size-4]))
		contains(t, string(rest[12:12+headers]), "\x0b:event-type\x07\x00\x05chunk")
		data, err := base64.StdEncoding.DecodeString(parse(rest[12+headers : size-4]).str("bytes"))
		if err != nil {
			t.Fatal(err)
		}
		events.body, rest = events.body+string(data)+"\n", rest[size:]
	}
	equal(t, "text", events.joined("delta.text"), "hello there")
}

func TestCountingTokensUsesNoTurn(t *testing.T) {
	s := start(t, Sequence(), Options{})
	w := claude("claude-sonnet-5", says("user", userBlock(50))).swap(`"max_tokens":4000,`, "")
	w.path += "/count_tokens"
	equal(t, "count", w.accepted(t, s).joined("input_tokens"), "50")
	equal(t, "requests", len(s.Requests()), 0)
}
