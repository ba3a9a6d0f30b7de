package forgetest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// restChecker holds the part of GitHub's OpenAPI description that the server's routes use.
type restChecker struct{ spec *openapi3.T }

type sections = map[string]map[string]json.RawMessage

var reference = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)

// loadREST leaves out the other routes before it resolves references, which for all of them takes many seconds.
func loadREST(dir string, routes []route) (*restChecker, error) {
	text, err := os.ReadFile(filepath.Join(dir, "@octokit", "openapi", "generated", "api.github.com.json"))
	if err != nil {
		return nil, err
	}
	var whole struct {
		OpenAPI           string
		Paths, Components sections
	}
	if err := json.Unmarshal(text, &whole); err != nil {
		return nil, err
	}
	paths, components := sections{}, sections{}
	var keep func(from, to sections, section, name string)
	keep = func(from, to sections, section, name string) {
		if to[section] == nil {
			to[section] = map[string]json.RawMessage{}
		}
		if part := from[section][name]; part != nil && to[section][name] == nil {
			to[section][name] = part
			for _, m := range reference.FindAllSubmatch(part, -1) {
				keep(whole.Components, components, string(m[1]), string(m[2]))
			}
		}
	}
	for _, rt := range routes {
		keep(whole.Paths, paths, rt.path, strings.ToLower(rt.method))
	}
	if text, err = json.Marshal(object{"openapi": whole.OpenAPI, "paths": paths, "components": components}); err != nil {
		return nil, err
	}
	spec, err := openapi3.NewLoader().LoadFromData(text)
	return &restChecker{spec}, err
}

func (c *restChecker) check(e exchange) error {
	item := c.spec.Paths.Value(e.route.path)
	operation := item.GetOperation(e.route.method)
	if operation == nil {
		return errors.New("there is no such operation")
	}
	options := &openapi3filter.Options{IncludeResponseStatus: true, SkipSettingDefaults: true, MultiError: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return strings.Join(err.JSONPointer(), ".") + ": " + err.Reason
	})
	e.request.Body = io.NopCloser(bytes.NewReader(e.asked))
	request := &openapi3filter.RequestValidationInput{
		Request: e.request, PathParams: map[string]string{}, Options: options,
		Route: &routers.Route{Spec: c.spec, Path: e.route.path, PathItem: item, Method: e.route.method, Operation: operation},
	}
	for _, p := range operation.Parameters {
		request.PathParams[p.Value.Name] = e.request.PathValue(p.Value.Name)
	}
	errRequest := errors.Join(openapi3filter.ValidateRequest(context.Background(), request), unknownNames(e, operation))
	return blame(errRequest, c.checkAnswer(e, request))
}

// commonStatuses come from conditional requests and from the checks of access, which few operations list.
var commonStatuses = []int{http.StatusNotModified, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}

func (c *restChecker) checkAnswer(e exchange, request *openapi3filter.RequestValidationInput) error {
	isListed := request.Route.Operation.Responses.Status(e.status) != nil
	switch {
	case e.status == 0, e.status == http.StatusNotModified && e.answered == nil:
		return nil
	case !isListed && slices.Contains(commonStatuses, e.status), !isListed && isUnknownCommit(e):
		var body any
		return errors.Join(json.Unmarshal(e.answered, &body), c.spec.Components.Schemas["basic-error"].Value.VisitJSON(body))
	}
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: e.status, Options: request.Options,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(e.answered)),
	})
}

// isUnknownCommit reports whether the answer is GitHub's 422 for the check runs of a commit that it does not have.
// The description lists no error at all for that operation.
func isUnknownCommit(e exchange) bool {
	return e.status == http.StatusUnprocessableEntity && strings.HasSuffix(e.route.path, "/check-runs")
}

// unknownNames finds parameters and fields that the operation lacks. OpenAPI allows them, but GitHub would ignore them.
func unknownNames(e exchange, operation *openapi3.Operation) (err error) {
	for name := range e.request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			err = errors.Join(err, fmt.Errorf("there is no parameter %s", name))
		}
	}
	var fields object
	_ = json.Unmarshal(e.asked, &fields) // A body that is no object has no fields.
	for name := range fields {
		if operation.RequestBody == nil || operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties[name] == nil {
			err = errors.Join(err, fmt.Errorf("there is no field %s", name))
		}
	}
	return err
}
