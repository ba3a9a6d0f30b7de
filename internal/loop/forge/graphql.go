package forge

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// variables are those of a GraphQL operation.
type variables = map[string]any

// graphError is an error in a GraphQL answer, whose HTTP status is 200 all the same.
type graphError struct {
	Type, Message string
	Path          []any

	header http.Header
}

func (e *graphError) Error() string { return e.Message }

// status is the one that the REST API gives for the same trouble.
func (e *graphError) status() int {
	switch {
	case strings.HasPrefix(e.Type, "RATE_LIMIT"):
		return http.StatusTooManyRequests
	case e.Type == "FORBIDDEN", e.Type == "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	case e.Type == "NOT_FOUND":
		return http.StatusNotFound
	case e.Type == "SERVICE_UNAVAILABLE", strings.HasPrefix(e.Message, "Something went wrong"):
		return http.StatusBadGateway
	}
	return http.StatusUnprocessableEntity
}

// graphQL sends one operation, for what the REST API lacks. It cannot be conditional, so callers remember answers.
// An error in one of the optional fields leaves that field null.
func (c *Client) graphQL(ctx context.Context, operation string, values variables, data any, optional ...string) error {
	address := c.api + "graphql"
	if server, found := strings.CutSuffix(c.api, "/api/v3/"); found {
		address = server + "/api/graphql"
	}
	req, err := c.sdk().NewRequest(ctx, http.MethodPost, address, map[string]any{"query": operation, "variables": values})
	if err != nil {
		return err
	}
	var result struct {
		Data   json.RawMessage
		Errors []*graphError
	}
	resp, err := c.sdk().Do(req, &result)
	if err != nil {
		return err
	}
	for _, e := range result.Errors {
		isOptional := slices.ContainsFunc(optional, func(field string) bool { return slices.Contains(e.Path, any(field)) })
		if !isOptional {
			e.header = resp.Header
			return e
		}
	}
	return json.Unmarshal(result.Data, data)
}

// about gives the variables that name an issue or pull request.
func (c *Client) about(number int) variables {
	return variables{"owner": c.repo.Owner, "name": c.repo.Name, "number": number}
}
