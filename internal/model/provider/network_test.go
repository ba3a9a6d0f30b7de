package provider

import (
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

// privateServer serves TLS with a certificate of its own, and returns the file that holds it.
func privateServer(t *testing.T) (srv *httptest.Server, authority string) {
	srv = httptest.NewUnstartedServer(modeltest.NewHandler(always(modeltest.Say("Hello.")), modeltest.Options{}))
	srv.EnableHTTP2, srv.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	srv.StartTLS()
	t.Cleanup(srv.Close)
	return srv, writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: srv.Certificate().Raw})))
}

// tunnelTo returns a proxy that leads to one address, whichever host is asked for.
func tunnelTo(t *testing.T, address string, tunnels *atomic.Int32) string {
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		tunnels.Add(1)
		server, err := net.Dial("tcp", address)
		if err != nil {
			t.Error(err)
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	})
}

func TestPrivateAuthority(t *testing.T) {
	srv, authority := privateServer(t)
	settings, vars := pointAt(t, srv.URL)
	for file, want := range map[string]string{"": "is not trusted", authority + ".missing": "cannot read", writeFile(t, "text"): "no PEM"} {
		vars["SSL_CERT_FILE"] = file
		s := New(settings, vars.get)
		for _, name := range everyRoute {
			_, err := s.Reply(t.Context(), ask(name, ""))
			wantFault(t, err, event.FaultAccess, "SSL_CERT_FILE", want)
		}
	}
	vars["SSL_CERT_FILE"] = authority
	s := New(settings, vars.get)
	for _, name := range everyRoute {
		mustReply(t, s, ask(name, ""))
	}
}

func TestProxy(t *testing.T) {
	srv, authority := privateServer(t)
	var tunnels atomic.Int32
	proxy := tunnelTo(t, srv.Listener.Addr().String(), &tunnels)
	// Loopback addresses bypass a proxy, so the server goes by the name in its certificate, which only the proxy sees.
	url := "https://" + srv.Certificate().DNSNames[0]
	settings, vars := pointAt(t, url)
	vars["SSL_CERT_FILE"], vars["HTTPS_PROXY"] = authority, strings.Replace(proxy, "//", "//me:proxy-password@", 1)
	s := New(settings, vars.get)
	for _, name := range everyRoute {
		mustReply(t, s, ask(name, ""))
	}
	if tunnels.Load() != 1 {
		t.Errorf("%d tunnels, want one that every request shares", tunnels.Load())
	}

	vars["HTTPS_PROXY"] = proxy
	_, err := New(settings, vars.get).Reply(t.Context(), ask(claude, ""))
	wantFault(t, err, event.FaultAccess, "407", "HTTPS_PROXY")

	vars["NO_PROXY"] = srv.Certificate().DNSNames[0]
	if via, _ := New(settings, vars.get).transport.Proxy(httptest.NewRequest(http.MethodPost, url, nil)); via != nil {
		t.Errorf("NO_PROXY is ignored: %s", via)
	}
}

func TestTheProcessEnvironmentIsNotRead(t *testing.T) {
	var seen strings.Builder
	url := listen(t, func(_ http.ResponseWriter, r *http.Request) { _ = r.Header.Write(&seen) })
	for _, name := range []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_ORG_ID", "GEMINI_API_KEY"} {
		t.Setenv(name, "of-the-process")
	}
	for _, kind := range []string{"chat", "anthropic", "responses", "gemini", "ollama"} {
		seen.Reset()
		table := config.Provider{Kind: kind, BaseURL: url, Headers: map[string]string{"X-Team": "carts"}}
		_, err := New(config.Settings{Providers: map[string]config.Provider{"own": table}}, env{}.get).Reply(t.Context(), ask("own/m", ""))
		wantFault(t, err, event.FaultTransient)
		wantWords(t, seen.String(), "X-Team: carts", "!of-the-process", "!Authorization", "!Api-Key")
	}
}

func TestCredentialsReachTheirHeaders(t *testing.T) {
	profile := env{
		"AWS_ACCESS_KEY_ID": "", "AWS_PROFILE": "work", "AWS_CONFIG_FILE": writeFile(t, "[profile work]\nregion = eu-west-1\n"),
		"AWS_SHARED_CREDENTIALS_FILE": writeFile(t, "[work]\naws_access_key_id = AKIDPROFILE\naws_secret_access_key = made-up\n"),
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	const bedrock = "bedrock/us.anthropic.claude-opus-5-5"
	for _, c := range []struct {
		name  string
		vars  env
		words []string
	}{
		{claude, nil, []string{"X-Api-Key: " + modeltest.Key, "Anthropic-Version: 2023-06-01"}},
		{claude, env{"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": modeltest.Key + "\n"}, []string{"Bearer " + modeltest.Key, "!X-Api-Key"}},
		{gpt, env{"OPENAI_PROJECT_ID": "shop"}, []string{"Openai-Project: shop"}},
		{argon, env{"GOOGLE_API_KEY": modeltest.Key, "GEMINI_API_KEY": "other"}, []string{"X-Goog-Api-Key: " + modeltest.Key, "/v1beta/models/"}},
		{"azure/mine", nil, []string{"Api-Key: " + modeltest.Key, "/openai/v1/responses", "!Bearer"}},
		{"azure/mine", env{"AZURE_OPENAI_API_KEY": "", "AZURE_OPENAI_AD_TOKEN": modeltest.Key}, []string{"Bearer " + modeltest.Key}},
		{bedrock, env{"AWS_REGION": "us-west-2"}, []string{"Credential=AKIDMADEUP/", "/us-west-2/bedrock/", "/invoke-with-response-stream"}},
		{bedrock, env{"AWS_BEARER_TOKEN_BEDROCK": modeltest.Key}, []string{"Bearer " + modeltest.Key}},
		{bedrock, profile, []string{"Credential=AKIDPROFILE/", "/eu-west-1/bedrock/"}},
		{"vertex/claude-opus-5-5", nil, []string{"Bearer issued-token", "/v1/projects/shop/locations/global/publishers/anthropic/models/claude-opus-5-5:streamRawPredict"}},
		{"vertex/gemini-4-argon", env{"GOOGLE_CLOUD_LOCATION": "eu"}, []string{"Bearer issued-token", "/v1/projects/shop/locations/eu/publishers/google/models/gemini-4-argon:stream"}},
	} {
		srv := start(t, modeltest.Options{}, always(modeltest.Say("Hello.")))
		settings, vars := pointAt(t, srv.URL())
		maps.Copy(vars, c.vars)
		mustReply(t, New(settings, vars.get), ask(c.name, ""))
		var seen strings.Builder
		_ = srv.Requests()[0].Header.Write(&seen)
		wantWords(t, seen.String()+srv.Requests()[0].Path, c.words...)
	}
}

func TestAnAddressKeepsItsRouteWhateverFollowsIt(t *testing.T) {
	const vertexRoute = "/v1/projects/shop/locations/global/publishers/anthropic/models/claude-opus-5-5:streamRawPredict"
	for _, c := range []struct{ name, variable, ending, want string }{
		{"azure/mine", "AZURE_OPENAI_ENDPOINT", "?api-version=preview", "/openai/v1/responses"},
		{"azure/mine", "AZURE_OPENAI_ENDPOINT", "/openai/v1/#top", "/openai/v1/responses"},
		{"azure/mine", "AZURE_OPENAI_ENDPOINT", "/openai/responses?api-version=preview", "/openai/v1/responses"},
		{"azure/mine", "AZURE_OPENAI_ENDPOINT", "/openai/deployments/mine/chat/completions?api-version=preview", "/openai/v1/responses"},
		{"azure/mine", "AZURE_OPENAI_ENDPOINT", "/team/?next=/openai", "/team/openai/v1/responses"},
		{"vertex/claude-opus-5-5", "GOOGLE_VERTEX_BASE_URL", "/?unused=1", vertexRoute},
	} {
		asked := make(chan string, 1)
		url := listen(t, func(w http.ResponseWriter, r *http.Request) {
			asked <- r.URL.RequestURI()
			w.WriteHeader(http.StatusBadRequest)
		})
		settings, vars := pointAt(t, url)
		vars[c.variable] = url + c.ending
		_, err := New(settings, vars.get).Reply(t.Context(), ask(c.name, ""))
		wantFault(t, err, event.FaultRequest)
		if got := <-asked; got != c.want {
			t.Errorf("%s: asked for %s, want %s", c.ending, got, c.want)
		}
	}
}
