package provider

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"reflect"
	"testing"

	"google.golang.org/genai"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

// The Gemini client is tenon's own, so Google's SDK is the reference for its requests.
func TestGeminiRequestsMatchTheSDK(t *testing.T) {
	t.Setenv("GOOGLE_API_KEY", "")
	t.Setenv("GEMINI_API_KEY", "")
	for name, config := range map[string]*genai.ClientConfig{
		argon:                   {Backend: genai.BackendGeminiAPI, APIKey: modeltest.Key, HTTPOptions: genai.HTTPOptions{APIVersion: "v1beta"}},
		"vertex/gemini-4-argon": {Backend: genai.BackendVertexAI, Project: "shop", Location: "global", HTTPOptions: genai.HTTPOptions{APIVersion: "v1"}},
	} {
		srv := start(t, modeltest.Options{}, always(modeltest.Use("read_file", "path", "a")))
		s, req := setAt(t, srv.URL()), ask(name, "Look.")
		req.Effort, req.Tools = "low", tools[1:]
		req.Messages[0].Blocks = append(req.Messages[0].Blocks, event.Block{Kind: event.ImageBlock, Image: &event.Image{MediaType: "image/png", Data: []byte("png")}})
		first := mustReply(t, s, req).Message
		req = answer(req, first)
		req.Messages[2].Blocks[0].Result.Text = "text"
		mustReply(t, s, req)

		var native struct{ Signature string }
		_ = json.Unmarshal(first.Blocks[len(first.Blocks)-1].Native, &native)
		signature, _ := base64.StdEncoding.DecodeString(native.Signature)
		config.HTTPOptions.BaseURL, config.HTTPClient = srv.URL(), &http.Client{}
		config.HTTPOptions.Headers = http.Header{"Authorization": srv.Requests()[1].Header.Values("Authorization")}
		sdk, err := genai.NewClient(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range sdk.Models.GenerateContentStream(t.Context(), "gemini-4-argon", []*genai.Content{
			{Role: "user", Parts: []*genai.Part{{Text: "Look."}, genai.NewPartFromBytes([]byte("png"), "image/png")}},
			{Role: "model", Parts: []*genai.Part{{FunctionCall: &genai.FunctionCall{Name: "read_file", Args: map[string]any{"path": "a"}}, ThoughtSignature: signature}}},
			{Role: "user", Parts: []*genai.Part{genai.NewPartFromFunctionResponse("read_file", map[string]any{"output": "text"})}},
		}, &genai.GenerateContentConfig{
			SystemInstruction: genai.NewContentFromText(req.System, "user"), MaxOutputTokens: int32(req.MaxOutput),
			ThinkingConfig: &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevelLow},
			Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{
				{Name: tools[1].Name, Description: tools[1].Description, ParametersJsonSchema: tools[1].Schema},
			}}},
		}) {
			if err != nil {
				t.Fatal(err)
			}
		}
		ours, theirs := srv.Requests()[1], srv.Requests()[2]
		var got, want any
		_, _ = json.Unmarshal(ours.Body, &got), json.Unmarshal(theirs.Body, &want)
		if ours.Path != theirs.Path || !reflect.DeepEqual(got, want) {
			t.Errorf("tenon: %s %s\nSDK:   %s %s", ours.Path, ours.Body, theirs.Path, theirs.Body)
		}
	}
}
