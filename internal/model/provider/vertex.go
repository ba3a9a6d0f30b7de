package provider

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
	"github.com/tenon/tenon/internal/model/gemini"
	"github.com/tenon/tenon/internal/model/wire"
)

// vertex sends each of the two families that Vertex AI serves to the client of its protocol.
type vertex struct{ claude, gemini model.Model }

func (v vertex) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	if strings.HasPrefix(wire.ModelID(req.Model), "claude") {
		return v.claude.Reply(ctx, req)
	}
	return v.gemini.Reply(ctx, req)
}

// connectVertex uses Google's application default credentials.
func (s *Set) connectVertex(e *wire.Endpoint) (model.Model, error) {
	account, err := credentials.DetectDefault(&credentials.DetectOptions{
		Scopes:          []string{"https://www.googleapis.com/auth/cloud-platform"},
		CredentialsFile: s.getenv("GOOGLE_APPLICATION_CREDENTIALS"),
		Client:          &http.Client{Transport: s.transport},
	})
	if err != nil {
		return nil, noGoogleCredentials(err)
	}
	project := cmp.Or(s.getenv("ANTHROPIC_VERTEX_PROJECT_ID"), s.getenv("GOOGLE_CLOUD_PROJECT"))
	if project == "" {
		project, _ = account.ProjectID(context.Background())
		if project == "" {
			return nil, failure(event.FaultAccess, "vertex needs a project. Set GOOGLE_CLOUD_PROJECT")
		}
	}
	quotaProject, _ := account.QuotaProjectID(context.Background()) // most accounts have none
	e = e.WithHeader("X-Goog-User-Project", quotaProject)
	e.KeySource = "GOOGLE_APPLICATION_CREDENTIALS"
	e.HTTP = s.authorizedClient(withGoogleToken(account))
	e.BaseURL += "/v1/projects/" + url.PathEscape(project) + "/locations/" + url.PathEscape(vertexLocation(s.getenv))
	return vertex{anthropic.NewVertex(e), gemini.NewVertex(e)}, nil
}

// withGoogleToken authorizes a request with the account's current access token.
func withGoogleToken(account auth.TokenProvider) func(*http.Request) error {
	return func(r *http.Request) error {
		token, err := account.Token(r.Context())
		var refusal *auth.Error
		if errors.As(err, &refusal) && !refusal.Temporary() {
			return noGoogleCredentials(err)
		}
		if err != nil {
			return err
		}
		r.Header.Set("Authorization", "Bearer "+token.Value)
		return nil
	}
}

func noGoogleCredentials(err error) error {
	return failure(event.FaultAccess,
		"vertex has no usable Google credentials: %v. Set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`", err)
}

// bestOnVertex returns Claude if the operator set Vertex AI up with Anthropic's variable, and otherwise Gemini.
func bestOnVertex(getenv func(string) string) string {
	if getenv("ANTHROPIC_VERTEX_PROJECT_ID") != "" {
		return "claude-opus-5-5"
	}
	return "gemini-4-argon"
}

func vertexLocation(getenv func(string) string) string {
	return cmp.Or(getenv("GOOGLE_CLOUD_LOCATION"), getenv("GOOGLE_CLOUD_REGION"), getenv("CLOUD_ML_REGION"), "global")
}

func vertexURL(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}
