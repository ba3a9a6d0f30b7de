package wire

import (
	"net/http"

	"github.com/tenon/tenon/internal/model"
)

var (
	// Mistral's API and chat templates, Bedrock, Perplexity and DeepSeek word these.
	outOfTurn = []string{
		"roles must alternate", "must alternate between user and assistant", "should alternate with", "after role 'tool'",
		"successive user or assistant", "with a length of 9", "alphanumeric strings with length 9",
	}
	noVision = []string{
		"not a multimodal model", "support image input", "image input is not supported", "unknown variant `image_url`",
		"does not support vision", "does not support image", "required for image input", "image_url is only supported by",
	}
	reasoningFields = []string{"reasoning_content", "thinking_blocks", "'reasoning'", "assistant.reasoning", "['include']"}
	unknownField    = []string{"unsupported", "not permitted", "not allowed", "unknown", "unrecognized"}
)

// quirk returns the demand that a refusal makes, or 0. The status says little: a chat template's refusal comes as a 500.
func (e serverError) quirk() model.Quirks {
	switch {
	case e.rateLimited(), e.status == http.StatusUnauthorized:
		return 0
	case e.says(outOfTurn...):
		return model.StrictTurns
	case e.says(noVision...):
		return model.NoImages
	case e.says("use /v1/responses", "only supported in v1/responses"):
		return model.ResponsesOnly
	case e.status >= http.StatusInternalServerError:
		return 0
	case e.says("prompt_cache_key", "cache_control"):
		return model.NoCacheHints
	case e.says("stream_options"):
		return model.NoStreamOptions
	case e.says("reasoning_content") && e.says("must be passed back", "is missing"):
		return model.AllReasoning
	case e.says("reasoning_effort", "reasoning.effort", "reasoningeffort"):
		return model.NoEffort
	case e.says(reasoningFields...) && e.says(unknownField...), e.says("encrypted content is not supported"):
		return model.NoReasoning
	}
	return 0
}
