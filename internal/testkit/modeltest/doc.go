// Package modeltest is a scripted model server that is as strict as the real
// ones. On one loopback address it speaks Anthropic Messages, OpenAI Responses,
// Chat Completions, Gemini and Ollama, and the routes of Bedrock, Vertex and Azure.
// It uses only the standard library, so a program may link it as well as a test.
//
// A [Script] plays the model. It sees each request in one shape, whatever the protocol:
//
//	srv, err := modeltest.Start(modeltest.Sequence(
//		modeltest.Use("read_file", "path", "cart.go"),
//		modeltest.Fail(modeltest.Overloaded),
//		modeltest.Say("Total now adds."),
//	), modeltest.Options{})
//	if err != nil {
//		return err
//	}
//	defer srv.Close()
//	cmd.Env = append(cmd.Env, srv.Env(modeltest.Anthropic)...)
//
// Afterwards, check that [Server.Refusals] is empty, look into
// [Server.Requests], and compare the client's bill with [Server.Usage].
// A refused request never reaches the script, so it uses up no turn.
//
// # Tokens and the cache
//
// A token is [Options.BytesPerToken] bytes of content, and an image is 1,000
// tokens. A turn longer than the request's output limit is cut off. Claude
// caches only at markers, looking back 20 blocks; OpenAI and Gemini cache every
// long enough prefix; Ollama reuses the start of its last prompt. Where a real
// API hides the text of reasoning unless asked for it, so does this one.
//
// # Rules
//
// [Refusal.Rule] says which of these a request broke.
//
// Anthropic:
//
//  1. Required fields are present, in range, and the only ones. The host has the version for the model.
//  2. The next message answers every tool_use.
//  3. A tool_result answers an open call, once.
//  4. Results come before text.
//  5. Call ids are unique and plain, and input is an object.
//  6. No text block or message is blank.
//  7. An error result holds text and nothing else.
//  8. Tool names are unique and plain, and a schema's root is a simple object.
//  9. From Claude 4.6, the last message is not the assistant's.
//  10. Thinking comes back signed, unchanged and in place.
//  11. On binding models, all that precedes a thinking block is unchanged too.
//  12. The thinking mode and budget suit the model.
//  13. Recent models and versions get no sampling parameters.
//  14. Binding models are not forced to use a tool.
//  15. Cache markers are at most four, well placed, and long-lived ones come first.
//  16. The system role is used only where the model has it, and the prompt fits the window.
//
// Responses:
//
//  17. Calls and outputs pair up by call_id.
//  18. A reasoning item and the items after it are kept or stripped together.
//  19. A reasoning item has its summary and, unless stored, its encrypted content.
//  20. Ids are short enough and have the right prefix.
//  21. Tools, content types and the output limit are in this protocol's form.
//  22. The effort exists, and reasoning comes without sampling parameters.
//
// Chat Completions:
//
//  23. Tool messages follow their calls at once, one each.
//  24. Messages have content or calls, and arguments are a string of JSON.
//  25. Id lengths, stream options and the name of the output limit suit the server.
//  26. reasoning_content comes back where it must, and only where it may.
//  27. From gpt-5.4, tools come without reasoning.
//
// Gemini and Ollama:
//
//  28. Calls follow a user turn and are all answered in the next; no turn is empty.
//  29. From Gemini 3, each step of the current turn keeps its thought signature.
//  30. Schemas and thinking settings use the fields that the model has.
//  31. Ollama has the model, the model has the capability, and arguments are an object.
//
// Where [Options] ask for them:
//
//  32. The user and the assistant take turns, and no user message follows a tool's.
//  33. Mistral's call ids are nine letters and digits, and its models take no effort.
//  34. A text-only model gets no image.
//  35. The output limit is within the server's cap.
//  36. One request is within a minute's allowance of tokens.
//  37. The key's plan includes the model.
package modeltest
