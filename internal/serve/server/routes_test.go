package server

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/price"
)

func loadDescription(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestTheDescriptionListsJustTheRoutesThatAreServed(t *testing.T) {
	served, described := map[string]bool{}, map[string]bool{}
	for _, r := range (&Server{}).routes() {
		served[r.method+" "+r.path] = r.open
	}
	for path, item := range loadDescription(t).Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" "+path] = operation.Security != nil && len(*operation.Security) == 0
		}
	}
	if diff := cmp.Diff(served, described); diff != "" {
		t.Errorf("routes, and whether they need no token (-served +described):\n%s", diff)
	}
}

func TestTheDescriptionListsJustTheFieldsThatAreTakenAndGiven(t *testing.T) {
	schemas := loadDescription(t).Components.Schemas
	for name, body := range map[string]any{
		"NewRun": runRequest{}, "NewLoop": loopRequest{}, "NewJob": role.Job{}, "Resume": resumeRequest{},
		"Receipt": shownRun{}, "Spend": event.Spend{}, "Flagged": event.Flagged{}, "LoopReport": shownLoop{},
		"ModelDescribed": event.ModelDescribed{}, "ModelInfo": event.ModelInfo{}, "Price": price.Price{},
		"ModelReplied": event.ModelReplied{}, "ModelFailed": event.ModelFailed{}, "UsageReported": event.UsageReported{},
		"ReviewOpened": event.ReviewOpened{}, "IgnoredSaved": event.IgnoredSaved{},
		"Checkpoint": event.Checkpoint{}, "FileChange": event.Change{}, "Head": event.Head{},
		"LoopStarted": event.LoopStarted{}, "LoopResumed": event.LoopResumed{}, "LoopSetup": event.LoopSetup{},
	} {
		var taken, described []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(body)) {
			if !field.Anonymous {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				taken = append(taken, key)
			}
		}
		for field := range schemas[name].Value.Properties {
			described = append(described, field)
		}
		slices.Sort(taken)
		slices.Sort(described)
		if !slices.Equal(taken, described) {
			t.Errorf("%s has %v, and is described with %v", name, taken, described)
		}
	}
}

func FuzzDecodeBody(f *testing.F) {
	for _, seed := range []string{`{"task": "a"}`, "\ufeff{\"lanes\": 2}\r\n", `{"task": 1}`, `{} {}`, `[]`, "\xff\xfe{\x00}\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := decodeBody(data, &loopRequest{})
		if refused, ok := errors.AsType[*refusal](err); err != nil && (!ok || refused.status != http.StatusBadRequest) {
			t.Errorf("%q gives %v, and not a 400", data, err)
		}
	})
}
