package provider

import (
	"net/http"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

const sdkImageURL = "data:image/png;base64," + sdkImage

func TestResponsesMatchTheSDK(t *testing.T) {
	key := option.WithAPIKey(modeltest.Key)
	const id = "gpt-6.2-sol"
	for about, c := range map[string]comparison{
		"OpenAI": {
			model: gpt, vars: env{"OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "shop"},
			sdk: responsesSDK(id, "/v1", key, option.WithOrganization("org"), option.WithProject("shop")),
		},
		"gateway": {
			model: gpt, path: "/my%20team", vars: env{"OPENAI_API_KEY": "replaced"}, headers: map[string]string{"authorization": "Bearer " + modeltest.Key},
			sdk: responsesSDK(id, "/my%20team/v1", option.WithAPIKey("replaced"), option.WithHeader("authorization", "Bearer "+modeltest.Key)),
		},
		// Azure's v1 route is meant for the plain client, with only the address and the key's header changed.
		"Azure with a key": {model: "azure/" + id, sdk: responsesSDK(id, "/openai/v1", option.WithHeader("api-key", modeltest.Key))},
		"Azure with a token": {
			model: "azure/" + id, vars: env{"AZURE_OPENAI_API_KEY": "", "AZURE_OPENAI_AD_TOKEN": modeltest.Key},
			sdk: responsesSDK(id, "/openai/v1", key),
		},
	} {
		t.Run(about, func(t *testing.T) { c.run(t) })
	}
}

func TestChatMatchesTheSDK(t *testing.T) {
	limit := openai.Int(sdkMaxOutput)
	router := openai.ChatCompletionNewParams{Model: "qwen/qwen3-coder", MaxTokens: limit}
	router.SetExtraFields(map[string]any{"reasoning": map[string]string{"effort": "high"}})
	for name, params := range map[string]openai.ChatCompletionNewParams{
		"local/gpt-4.1":               {Model: "gpt-4.1", MaxTokens: limit},
		"local/gpt-5.2":               {Model: "gpt-5.2", MaxCompletionTokens: limit, ReasoningEffort: "high"},
		"openrouter/qwen/qwen3-coder": router,
	} {
		// The SDK knows no field for reasoning on this route, so the server is one that sends none.
		c := comparison{model: name, server: modeltest.Options{Chat: modeltest.ChatQuirks{Vendor: modeltest.OpenAI}}, sdk: chatSDK(params)}
		t.Run(name, func(t *testing.T) { c.run(t) })
	}
}

// openAIOptions points a service of the SDK at url. Unlike the SDK's client, a service reads no environment.
func openAIOptions(url string, more ...option.RequestOption) []option.RequestOption {
	return append([]option.RequestOption{option.WithBaseURL(url), option.WithHTTPClient(&http.Client{}), option.WithMaxRetries(0)}, more...)
}

// responsesSDK returns the conversation as OpenAI's SDK has it, with path added to the server's address.
func responsesSDK(id, path string, options ...option.RequestOption) func(*testing.T, string) []reading {
	return func(t *testing.T, url string) []reading {
		service := responses.ResponseService{Options: openAIOptions(url+path, options...)}
		params := responses.ResponseNewParams{
			Model:           id,
			Store:           openai.Bool(false),
			MaxOutputTokens: openai.Int(sdkMaxOutput),
			Include:         []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
			Reasoning:       shared.ReasoningParam{Effort: "high"},
			PromptCacheKey:  openai.String(sdkCacheKey),
			Instructions:    openai.String(sdkSystem),
			Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{
				Name: sdkTool.Name, Description: openai.String(sdkTool.Description), Parameters: sdkSchema, Strict: openai.Bool(false),
			}}},
		}
		input := responses.ResponseInputParam{userItem(
			responses.ResponseInputContentParamOfInputText(sdkTask),
			responses.ResponseInputContentUnionParam{OfInputImage: &responses.ResponseInputImageParam{Detail: "auto", ImageURL: openai.String(sdkImageURL)}},
		)}
		var readings []reading
		for range sdkTurns {
			params.Input.OfInputItemList = input
			response := streamResponse(t, service, params)
			read := readResponse(t, response)
			readings = append(readings, read)
			for _, item := range response.Output {
				input = append(input, replayedItem(item))
			}
			for _, call := range read.Calls {
				output := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(call.ID)}
				output.Output.OfString = openai.String(sdkResult)
				input = append(input, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: output})
			}
			if len(read.Calls) == 0 {
				input = append(input, userItem(responses.ResponseInputContentParamOfInputText(sdkFollowUp)))
			}
		}
		return readings
	}
}

func streamResponse(t *testing.T, service responses.ResponseService, params responses.ResponseNewParams) *responses.Response {
	var accumulator responses.ResponseAccumulator
	stream := service.NewStreaming(t.Context(), params)
	for stream.Next() {
		// The accumulator takes the same events as another type, that of the WebSocket API.
		var e responses.ResponsesServerEventUnion
		must(t, e.UnmarshalJSON([]byte(stream.Current().RawJSON())))
		must(t, accumulator.AddEvent(e))
	}
	must(t, stream.Err())
	response, err := accumulator.ReconstructedResponse()
	must(t, err)
	return response
}

func userItem(content ...responses.ResponseInputContentUnionParam) responses.ResponseInputItemUnionParam {
	return responses.ResponseInputItemUnionParam{OfInputMessage: &responses.ResponseInputItemMessageParam{Type: "message", Role: "user", Content: content}}
}

// replayedItem turns an item of a reply into one of the next request.
func replayedItem(item responses.ResponseOutputItemUnion) responses.ResponseInputItemUnionParam {
	switch item.Type {
	case "reasoning":
		return responses.ResponseInputItemUnionParam{OfReasoning: new(item.AsReasoning().ToParam())}
	case "message":
		return responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.AsMessage().ToParam())}
	}
	call := item.AsFunctionCall()
	return responses.ResponseInputItemUnionParam{OfFunctionCall: &responses.ResponseFunctionToolCallParam{
		ID: openai.String(call.ID), CallID: call.CallID, Name: call.Name, Arguments: call.Arguments,
	}}
}

func readResponse(t *testing.T, response *responses.Response) reading {
	stops := map[string]event.Stop{"": event.Finished, "max_output_tokens": event.CutOff}
	u := response.Usage
	read := reading{
		Text:  response.OutputText(),
		Stop:  stops[response.IncompleteDetails.Reason],
		Usage: openAIUsage(u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens, u.OutputTokens),
	}
	for _, item := range response.Output {
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			read.Calls = append(read.Calls, readCall{call.CallID, call.Name, decoded(t, []byte(call.Arguments))})
		}
	}
	return read
}

// openAIUsage converts OpenAI's counts, whose prompt includes the cached tokens.
func openAIUsage(prompt, cacheRead, cacheWrite, output int64) event.Usage {
	return event.Usage{Input: prompt - cacheRead - cacheWrite, CacheRead: cacheRead, CacheWrite: cacheWrite, Output: output}
}

// chatSDK returns the conversation as OpenAI's SDK has it over Chat Completions. params holds the model and its limits.
func chatSDK(params openai.ChatCompletionNewParams) func(*testing.T, string) []reading {
	return func(t *testing.T, url string) []reading {
		service := openai.ChatCompletionService{Options: openAIOptions(url+"/v1", option.WithAPIKey(modeltest.Key))}
		params.StreamOptions.IncludeUsage = openai.Bool(true)
		params.Tools = []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: sdkTool.Name, Description: openai.String(sdkTool.Description), Parameters: sdkSchema,
		})}
		params.Messages = []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage(sdkSystem),
			openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
				openai.TextContentPart(sdkTask),
				openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: sdkImageURL}),
			}),
		}
		var readings []reading
		for range sdkTurns {
			completion := streamCompletion(t, service, params)
			read := readCompletion(t, completion)
			readings = append(readings, read)
			params.Messages = append(params.Messages, completion.Choices[0].Message.ToParam())
			for _, call := range read.Calls {
				params.Messages = append(params.Messages, openai.ToolMessage(sdkResult, call.ID))
			}
			if len(read.Calls) == 0 {
				params.Messages = append(params.Messages, openai.UserMessage(sdkFollowUp))
			}
		}
		return readings
	}
}

func streamCompletion(t *testing.T, service openai.ChatCompletionService, params openai.ChatCompletionNewParams) openai.ChatCompletion {
	var accumulator openai.ChatCompletionAccumulator
	stream := service.NewStreaming(t.Context(), params)
	for stream.Next() {
		chunk := stream.Current()
		if !accumulator.AddChunk(chunk) {
			t.Fatalf("the SDK refuses the chunk %s", chunk.RawJSON())
		}
		// The SDK decodes this count, but its accumulator leaves it out.
		accumulator.Usage.PromptTokensDetails.CacheWriteTokens += chunk.Usage.PromptTokensDetails.CacheWriteTokens
	}
	must(t, stream.Err())
	return accumulator.ChatCompletion
}

func readCompletion(t *testing.T, completion openai.ChatCompletion) reading {
	stops := map[string]event.Stop{"stop": event.Finished, "tool_calls": event.Finished, "length": event.CutOff}
	choice := completion.Choices[0]
	u := completion.Usage
	read := reading{
		Text:  choice.Message.Content,
		Stop:  stops[choice.FinishReason],
		Usage: openAIUsage(u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens, u.CompletionTokens),
	}
	for _, call := range choice.Message.ToolCalls {
		read.Calls = append(read.Calls, readCall{call.ID, call.Function.Name, decoded(t, []byte(call.Function.Arguments))})
	}
	return read
}
