//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/event"
)

// replyTokens cuts the small model's replies short, as it is slow and seldom stops by itself.
const replyTokens = 64

// startLlama serves the small model. Without a template it uses the model's own, which shows the model no tools.
func startLlama(t *testing.T, window int, template string) (address string) {
	program := filepath.Join(installedForFull(t, "TENON_TEST_LLAMA"), "llama-server")
	cmd := exec.Command("nice", program, "--model", installedForFull(t, "TENON_TEST_SMALL_MODEL"), "--ctx-size", strconv.Itoa(window),
		"--threads", "1", "--parallel", "1", "--cache-ram", "512", "--jinja", "--offline", "--no-webui")
	// Left alone, the model makes its first call over and over.
	cmd.Args = append(cmd.Args, "--temp", "1.3", "--min-p", "0.01", "--top-p", "1")
	// conda-forge's build converts 16-bit floats in software, and writes replies three times as fast without them.
	cmd.Args = append(cmd.Args, "--flash-attn", "on", "--cache-type-k", "q8_0", "--cache-type-v", "q8_0")
	if template != "" {
		path, err := filepath.Abs(template)
		if err != nil {
			t.Fatal(err)
		}
		cmd.Args = append(cmd.Args, "--chat-template-file", path)
	}
	return startOutsideServer(t, cmd, "/health")
}

// wiretap stands between tenon and llama-server, and keeps the server's own account of a run.
type wiretap struct {
	address, server string
	seed            int

	mu       sync.Mutex
	requests int
	// errors has each refusal, and each error in a stream.
	errors []string
	// finishes has each reply's finish_reason.
	finishes []string
	usage    event.Usage
}

func tap(t *testing.T, server string, seed int) *wiretap {
	w := &wiretap{server: server, seed: seed}
	listener := httptest.NewServer(w)
	t.Cleanup(listener.Close)
	w.address = listener.URL
	return w
}

// ServeHTTP passes a request on. To one for a reply it adds only a seed and llama-server's own limit on the length.
func (w *wiretap) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	body, _ := io.ReadAll(in.Body) // the server refuses half a request
	wantsReply := strings.HasSuffix(in.URL.Path, "/chat/completions")
	if wantsReply {
		w.requests++
		body = fmt.Appendf(nil, `{"seed":%d,"n_predict":%d,%s`, w.seed*1000+w.requests, replyTokens, bytes.TrimPrefix(body, []byte("{")))
	}
	request := httptest.NewRequest(in.Method, w.server+in.URL.RequestURI(), bytes.NewReader(body))
	request.RequestURI = ""
	request.Header = in.Header
	request.Close = true // llama-server hangs up after a stream, and a request that raced with that would be lost
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		w.errors = append(w.errors, err.Error())
		http.Error(out, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	out.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	out.WriteHeader(response.StatusCode)
	var answer strings.Builder
	_, _ = io.Copy(io.MultiWriter(&answer, out), response.Body) // a stream that breaks off shows in the journal
	if wantsReply && response.StatusCode != http.StatusOK {
		w.errors = append(w.errors, response.Status+" "+answer.String())
	} else if wantsReply {
		w.readStream(answer.String())
	}
}

func (w *wiretap) readStream(stream string) {
	for line := range strings.Lines(stream) {
		var chunk struct {
			Error   json.RawMessage
			Choices []struct {
				Finish string `json:"finish_reason"`
			}
			Timings struct {
				Cached    int64 `json:"cache_n"`
				Read      int64 `json:"prompt_n"`
				Generated int64 `json:"predicted_n"`
			}
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &chunk) != nil {
			continue
		}
		if chunk.Error != nil {
			w.errors = append(w.errors, string(chunk.Error))
		}
		if len(chunk.Choices) > 0 && chunk.Choices[0].Finish != "" {
			w.finishes = append(w.finishes, chunk.Choices[0].Finish)
		}
		w.usage = w.usage.Add(event.Usage{Input: chunk.Timings.Read, CacheRead: chunk.Timings.Cached, Output: chunk.Timings.Generated})
	}
}
