package ollama

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// DefaultWindow is enough for an agent, and spares the memory that a model's full length would take.
const DefaultWindow = 65_536

// Hosted reports whether Ollama runs the model on its own servers, where it is not free.
func Hosted(id string) bool {
	return strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud")
}

// ForCode reports whether a model's name says that it was trained for code.
func ForCode(id string) bool {
	id = strings.ToLower(id)
	return strings.Contains(id, "code") || strings.Contains(id, "devstral")
}

// Length returns the longest context that "provider/model" supports, or 0 if
// the server does not say. It fails for a model that is missing or cannot call tools.
func (c *Client) Length(ctx context.Context, name string) (int, error) {
	var shown struct {
		Capabilities []string
		Info         map[string]any `json:"model_info"`
	}
	question, _ := wire.Encode(map[string]string{"model": wire.ModelID(name)})
	if err := c.endpoint.Query(ctx, c.endpoint.URL("api/show"), question, &shown); err != nil {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		return 0, withPullHint(c.endpoint.Classify(name, err), name)
	}
	// Older servers list no capabilities.
	if len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "tools") {
		return 0, &model.Error{Fault: event.FaultModel, Message: name + " cannot call tools. Choose a model for which `ollama show` lists them"}
	}
	family, _ := shown.Info["general.architecture"].(string)
	length, _ := shown.Info[family+".context_length"].(float64)
	if length == 0 {
		for key, value := range shown.Info {
			if n, ok := value.(float64); ok && strings.HasSuffix(key, ".context_length") {
				length = max(length, n)
			}
		}
	}
	return max(int(length), 0), nil
}

// Best returns the installed model that suits coding best: it must call tools,
// and local beats hosted, one made for code beats others, and large beats small.
func (c *Client) Best(ctx context.Context) (string, error) {
	type tag struct {
		Name string
		Size int64
	}
	var tags struct{ Models []tag }
	if err := c.endpoint.Query(ctx, c.endpoint.URL("api/tags"), nil, &tags); err != nil {
		return "", c.endpoint.Classify("the model list of "+c.endpoint.Provider, err)
	}
	rank := func(t tag) int {
		switch {
		case Hosted(t.Name):
			return 2
		case ForCode(t.Name):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(tags.Models, func(a, b tag) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Size, a.Size))
	})
	for _, t := range tags.Models {
		if _, err := c.Length(ctx, c.endpoint.Provider+"/"+t.Name); err == nil {
			return t.Name, nil
		}
	}
	return "", &model.Error{Fault: event.FaultModel,
		Message: "Ollama at " + c.endpoint.Address() + " has no model that can call tools. Get one, for example with `ollama pull qwen3-coder`"}
}

func withPullHint(fault *model.Error, name string) *model.Error {
	if fault.Status == http.StatusNotFound {
		fault.Message += ", or get it with `ollama pull " + wire.ModelID(name) + "`"
	}
	return fault
}
