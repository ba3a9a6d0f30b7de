package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// complaints is a test whose errors are only noted.
type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func startNoting(t *testing.T) (*Server, *complaints) {
	bare := t.TempDir()
	if out, err := exec.Command("git", "init", "--bare", bare).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	noted := &complaints{TB: t}
	return Start(noted, bare), noted
}

func TestExchangesThatGitHubDoesNotDescribeFailTheTest(t *testing.T) {
	if os.Getenv(specsVariable) == "" && os.Getenv("CI") != "true" {
		t.Skip(specsVariable + " is not set")
	}
	const viewer = `{"query": "query Viewer { viewer { login } }", "variables": {}}`
	s, noted := startNoting(t)
	for _, tc := range []struct {
		method, path, query, body string
		answer                    reply
		want                      string
	}{
		{"GET", "/issues", "?state=open", "", ok([]object{}), ""},
		{"GET", "/issues", "?state=shut", "", ok([]object{}), `the request: parameter "state"`},
		{"GET", "/issues", "?label=x", "", ok([]object{}), "no parameter label"},
		{"GET", "/issues", "", "", ok([]object{{"number": 1}}), `"title" is missing`},
		{"GET", "/issues", "", "", reply{status: http.StatusAccepted}, "status is not supported"},
		{"POST", "/pulls", "", `{"head": "a"}`, notFound(), `"base" is missing`},
		{"POST", "/pulls", "", `{"head": "a", "base": "b", "name": "c"}`, notFound(), "no field name"},
		{"POST", graphQLPath, "", viewer, ok(object{"data": object{"viewer": object{"login": "a"}}}), ""},
		{"POST", graphQLPath, "", viewer, ok(object{"data": object{"viewer": object{}}}), "non-nullable field User.login"},
		{"POST", graphQLPath, "", viewer, ok(object{"data": object{"viewer": object{"login": 1}}}), "should be"},
		{"POST", graphQLPath, "", `{"query": "{ viewer { logon } }", "variables": {}}`, notFound(), `Cannot query field "logon"`},
		{"POST", graphQLPath, "", `{"query": "query($l: String!) { user(login: $l) { id } }", "variables": {}}`, notFound(), "was not provided"},
	} {
		rt := route{method: tc.method, path: tc.path}
		if tc.path != graphQLPath {
			rt.path = repoPath + tc.path
		}
		request := httptest.NewRequest(tc.method, tc.path+tc.query, nil)
		request.Header.Set("Content-Type", "application/json")
		request.SetPathValue("owner", Owner)
		request.SetPathValue("repo", Name)
		clear(s.exchanges)
		noted.text = ""
		s.record(rt, request, []byte(tc.body), tc.answer)
		s.checkExchanges()
		if !strings.Contains(noted.text, tc.want) || tc.want == "" && noted.text != "" {
			t.Errorf("%s%s %s: got %q, want %q", tc.path, tc.query, tc.body, noted.text, tc.want)
		}
	}
}

func TestCINeedsTheDescriptions(t *testing.T) {
	t.Setenv("CI", "true")
	t.Setenv(specsVariable, "")
	s, noted := startNoting(t)
	s.checkExchanges()
	if !strings.Contains(noted.text, specsVariable) {
		t.Errorf("got %q, want a complaint about %s", noted.text, specsVariable)
	}
}
