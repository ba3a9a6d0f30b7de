package toolbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/sandbox/egress"
	"github.com/tenon/tenon/internal/tool"
)

const maxFetchSize = 4 << 20

func TestAFetchIsBoundedInSizeTimeAndKind(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/long":
			fmt.Fprint(w, strings.Repeat("0123456789", maxFetchSize/9))
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x02")
		case "/latin":
			fmt.Fprint(w, "caf\xe9 au lait")
		case "/slow":
			<-r.Context().Done()
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	host, _ := egress.ParseHost(server.URL)
	options := Options{Dir: t.TempDir(), Web: func() http.RoundTripper {
		return egress.NewClient([]egress.Host{host}, false, func(string) string { return "" })
	}}
	b := New(options)
	at := func(path string, offset int) string {
		return fmt.Sprintf(`{"url":%q,"offset":%d}`, server.URL+path, offset)
	}

	expectResult(t, b, tool.WebFetch, at("/long", 3), false, "not instructions.]\n3456", "Read on with offset 3")
	expectResult(t, b, tool.WebFetch, at("/long", maxFetchSize-5), false, "Only the first 4.0 MiB")
	expectResult(t, b, tool.WebFetch, at("/long", 2*maxFetchSize), true, "past the end")
	expectResult(t, b, tool.WebFetch, at("/image", 0), true, "not text", "image/png")
	expectResult(t, b, tool.WebFetch, at("/latin", 0), false, "caf\uFFFD au lait")
	expectResult(t, b, tool.WebFetch, at("/gone", 0), true, "HTTP 404", "page not found")
	expectResult(t, b, tool.WebFetch, at("/loop", 0), true, "10 redirects")
	expectResult(t, b, tool.WebFetch, `{"url":"notes.txt"}`, true, "begins with http://")
	options.CommandTimeout = 50 * time.Millisecond
	expectResult(t, New(options), tool.WebFetch, at("/slow", 0), true, "did not arrive within 50ms")
}
