package provider

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	sdkvertex "github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestAnthropicMatchesTheSDK(t *testing.T) {
	// For the sake of gateways, tenon asks for an older version than the SDK does, and sends a key as X-Api-Key.
	version := option.WithHeader("anthropic-version", "2023-06-01")
	key := option.WithHeader("x-api-key", modeltest.Key)
	const id = "claude-opus-5-5"
	for about, c := range map[string]comparison{
		"key": {model: claude, sdk: messagesSDK(id, "", version, key)},
		"token": {
			model: claude, vars: env{"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": modeltest.Key},
			sdk: messagesSDK(id, "", version, option.WithAuthToken(modeltest.Key)),
		},
		"workspace": {
			model: claude, vars: env{"ANTHROPIC_WORKSPACE_ID": "wrkspc_01"},
			sdk: messagesSDK(id, "", version, key, option.WithHeader("anthropic-workspace-id", "wrkspc_01")),
		},
		"gateway": {
			model: claude, path: "/my%20team/?unused=1", headers: map[string]string{"anthropic-version": "2026-10-21", "anthropic-beta": "one,two"},
			sdk: messagesSDK(id, "/my%20team/?unused=1", key, option.WithHeader("anthropic-beta", "one,two")),
		},
	} {
		t.Run(about, func(t *testing.T) { c.run(t) })
	}
}

func TestVertexMatchesTheSDK(t *testing.T) {
	// With a fixed token, Google's libraries look for no other credentials.
	account := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "issued-token"})}
	const id = "claude-opus-5-5@20261001"
	comparison{
		model: "vertex/" + id, vars: env{"GOOGLE_CLOUD_LOCATION": "us-east5"},
		sdk: messagesSDK(id, "", option.WithHeader("anthropic-version", "vertex-2023-10-16"), sdkvertex.WithCredentials(t.Context(), "us-east5", "shop", account)),
	}.run(t)
}

func TestBedrockMatchesTheSDK(t *testing.T) {
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "") // the SDK reads this from the process
	const (
		region = "eu-west-1"
		id     = "global.anthropic.claude-opus-5-5-v1:0"
		arn    = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-5-5"
	)
	keys := awscredentials.NewStaticCredentialsProvider("AKIDMADEUP", "made-up-secret", "made-up-session")
	vars := env{"AWS_REGION": region, "AWS_SESSION_TOKEN": "made-up-session"}
	signed := bedrock.WithConfig(aws.Config{Region: region, Credentials: keys})

	version := option.WithHeader("anthropic-version", "bedrock-2023-05-31")

	headers := map[string]string{
		"anthropic-version": "2026-10-21", "anthropic-beta": "one, two,", "X-Team": "carts", "Authorization": "Basic replaced",
	}
	withHeaders := []option.RequestOption{signed}
	for name, value := range headers {
		withHeaders = append(withHeaders, option.WithHeader(name, value))
	}
	for about, c := range map[string]comparison{
		"keys":    {model: "bedrock/" + id, vars: vars, sdk: messagesSDK(id, "", version, signed)},
		"ARN":     {model: "bedrock/" + arn, vars: vars, sdk: messagesSDK(arn, "", version, signed)},
		"gateway": {model: "bedrock/" + id, vars: vars, path: "/aws", headers: headers, sdk: messagesSDK(id, "/aws", withHeaders...)},
	} {
		t.Run(about, func(t *testing.T) {
			ours, theirs := c.run(t)
			for _, r := range slices.Concat(ours, theirs) {
				verifySignature(t, r, keys.Value, region)
			}
		})
	}
	t.Run("bearer token", func(t *testing.T) {
		token := bedrock.WithConfig(aws.Config{Region: region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(modeltest.Key)})
		comparison{model: "bedrock/" + id, vars: env{"AWS_BEARER_TOKEN_BEDROCK": modeltest.Key}, sdk: messagesSDK(id, "", version, token)}.run(t)
	})
}

// verifySignature checks a request as AWS does: it signs what arrived once more, and expects the same signature.
func verifySignature(t *testing.T, r sent, keys aws.Credentials, region string) {
	t.Helper()
	again, err := http.NewRequestWithContext(t.Context(), r.Method, "http://"+r.Host+r.URI, bytes.NewReader(r.Body))
	must(t, err)
	authorization := r.Header.Get("Authorization")
	_, names, _ := strings.Cut(authorization, "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	for name := range strings.SplitSeq(names, ";") {
		if name != "host" && name != "content-length" { // the signer takes these from the request itself
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	signedAt, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	must(t, err)
	digest := fmt.Sprintf("%x", sha256.Sum256(r.Body))
	must(t, v4.NewSigner().SignHTTP(t.Context(), keys, again, digest, "bedrock", region, signedAt))
	if want := again.Header.Get("Authorization"); authorization != want {
		t.Errorf("%s is signed\n%s, want\n%s", r.URI, authorization, want)
	}
}

// messagesSDK returns the conversation as Anthropic's SDK has it, with path added to the server's address.
func messagesSDK(id, path string, options ...option.RequestOption) func(*testing.T, string) []reading {
	return func(t *testing.T, url string) []reading {
		client := anthropic.NewClient(slices.Concat(
			[]option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(), option.WithHTTPClient(&http.Client{})},
			options,
			[]option.RequestOption{option.WithBaseURL(url + path), option.WithMaxRetries(0)},
		)...)
		marker := anthropic.NewCacheControlEphemeralParam()
		params := anthropic.MessageNewParams{
			Model:        id,
			MaxTokens:    sdkMaxOutput,
			OutputConfig: anthropic.OutputConfigParam{Effort: "high"},
			Thinking:     anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{Display: "summarized"}},
			System:       []anthropic.TextBlockParam{{Text: sdkSystem, CacheControl: marker}},
			Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
				Name: sdkTool.Name, Description: anthropic.String(sdkTool.Description),
				InputSchema: anthropic.ToolInputSchemaParam{Properties: sdkProperties},
			}}},
		}
		next := []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(sdkTask), anthropic.NewImageBlockBase64("image/png", sdkImage)}
		var markers []*anthropic.CacheControlEphemeralParam
		var readings []reading
		for range sdkTurns {
			// The last two user messages each end with a cache marker.
			markers = append(markers, cacheControlOf(next[len(next)-1]))
			*markers[len(markers)-1] = marker
			if len(markers) > 2 {
				*markers[len(markers)-3] = anthropic.CacheControlEphemeralParam{}
			}
			params.Messages = append(params.Messages, anthropic.NewUserMessage(next...))

			var message anthropic.Message
			stream := client.Messages.NewStreaming(t.Context(), params)
			for stream.Next() {
				must(t, message.Accumulate(stream.Current()))
			}
			must(t, stream.Err())
			read := readMessage(t, message)
			readings = append(readings, read)
			params.Messages = append(params.Messages, message.ToParam())
			next = messagesAnswer(read.Calls)
		}
		return readings
	}
}

func cacheControlOf(block anthropic.ContentBlockParamUnion) *anthropic.CacheControlEphemeralParam {
	switch {
	case block.OfImage != nil:
		return &block.OfImage.CacheControl
	case block.OfToolResult != nil:
		return &block.OfToolResult.CacheControl
	}
	return &block.OfText.CacheControl
}

// messagesAnswer returns the user's next blocks: a result for each call, or else a request to go on.
func messagesAnswer(calls []readCall) []anthropic.ContentBlockParamUnion {
	if len(calls) == 0 {
		return []anthropic.ContentBlockParamUnion{anthropic.NewTextBlock(sdkFollowUp)}
	}
	var blocks []anthropic.ContentBlockParamUnion
	for _, call := range calls {
		result := &anthropic.ToolResultBlockParam{ToolUseID: call.ID}
		// The API takes a result's text as a plain string too, for which the SDK has no field.
		result.SetExtraFields(map[string]any{"content": sdkResult})
		blocks = append(blocks, anthropic.ContentBlockParamUnion{OfToolResult: result})
	}
	return blocks
}

func readMessage(t *testing.T, message anthropic.Message) reading {
	stops := map[string]event.Stop{"end_turn": event.Finished, "tool_use": event.Finished, "max_tokens": event.CutOff}
	u := message.Usage
	read := reading{
		Stop:  stops[string(message.StopReason)],
		Usage: event.Usage{Input: u.InputTokens, CacheRead: u.CacheReadInputTokens, CacheWrite: u.CacheCreationInputTokens, Output: u.OutputTokens},
	}
	for _, block := range message.Content {
		read.Text += block.Text
		if block.Type == "tool_use" {
			read.Calls = append(read.Calls, readCall{block.ID, block.Name, decoded(t, block.Input)})
		}
	}
	return read
}
