package modeltest

import "testing"

func TestGeminiTakesBothSpellingsOfAField(t *testing.T) {
	body := parse([]byte(`{"generation_config":{"max_output_tokens":5},"contents":[{"parts":[{"function_call":{"args":{"file_name":"a"}}}]}]}`))
	camelCaseKeys(body)
	equal(t, "the output limit", body.get("generationConfig", "maxOutputTokens").integer(), 5)
	part := body.get("contents").list()[0].get("parts").list()[0]
	equal(t, "an argument", part.str("functionCall", "args", "file_name"), "a")
}
