package forgetest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
)

// specsVariable names a node_modules folder with @octokit/openapi, @octokit/graphql-schema and graphql.
const specsVariable = "TENON_TEST_GITHUB_SPECS"

// exchange is a request with its answer. The answer's status is 0 if a Fault replaced it.
type exchange struct {
	route           route
	request         *http.Request
	status          int
	asked, answered []byte
}

// readBody returns the request's body, and leaves it to be read again.
func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

// record keeps an exchange for the check at the test's end, unless it has the like already.
func (s *Server) record(rt route, r *http.Request, asked []byte, answer reply) {
	e := exchange{route: rt, request: r.Clone(r.Context()), asked: asked}
	if !answer.injected {
		e.status = answer.status
	}
	if answer.body != nil {
		e.answered, _ = json.Marshal(answer.body)
	}
	s.exchanges[sha256.Sum256(fmt.Append(nil, r.Method, r.URL, e.status, string(asked), string(e.answered)))] = e
}

// specs is loaded once for all tests of a process.
var specs struct {
	sync.Mutex
	rest  *restChecker
	graph *graphChecker
	// valid has the exchanges that have passed.
	valid map[[sha256.Size]byte]bool
}

// checkExchanges fails the test for each request and answer that GitHub's published descriptions do not allow.
func (s *Server) checkExchanges() {
	dir := os.Getenv(specsVariable)
	if dir == "" {
		if os.Getenv("CI") == "true" {
			s.t.Errorf("forgetest: %s is not set, so nothing is checked against GitHub's descriptions. Source .ci/setup", specsVariable)
		}
		return
	}
	specs.Lock()
	defer specs.Unlock()
	if specs.rest == nil {
		rest, err := loadREST(dir, s.routes())
		if err != nil {
			s.t.Errorf("forgetest: load GitHub's description from %s: %v", specsVariable, err)
			return
		}
		specs.rest = rest
		specs.graph = &graphChecker{dir: dir}
		specs.valid = map[[sha256.Size]byte]bool{}
	}
	for key, e := range s.exchanges {
		if specs.valid[key] {
			continue
		}
		check := specs.rest.check
		if e.route.path == graphQLPath {
			check = specs.graph.check
		}
		err := check(e)
		specs.valid[key] = err == nil
		if err != nil {
			s.t.Errorf("forgetest: %s %s is not as GitHub describes it: %.1500v", e.request.Method, e.request.URL, err)
		}
	}
}

// blame says which side of an exchange an error is about.
func blame(request, answer error) error {
	if request != nil {
		request = fmt.Errorf("the request: %w", request)
	}
	if answer != nil {
		answer = fmt.Errorf("the answer: %w", answer)
	}
	return errors.Join(request, answer)
}
