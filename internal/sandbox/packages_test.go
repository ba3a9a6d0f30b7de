//go:build linux || darwin

package sandbox

import (
	"archive/zip"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// registry serves one Go module and one npm package. Asked as a proxy, it answers for any host.
func (h *host) registry() string {
	h.write("package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	h.outside("tar czf dep.tgz package")
	return h.serveHTTP(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/example.test/dep/@v/v1.0.0.info":
			fmt.Fprint(w, `{"Version": "v1.0.0"}`)
		case "/example.test/dep/@v/v1.0.0.mod":
			fmt.Fprintln(w, "module example.test/dep")
		case "/example.test/dep/@v/v1.0.0.zip":
			archive := zip.NewWriter(w)
			file, _ := archive.Create("example.test/dep@v1.0.0/dep.go")
			_, _ = io.WriteString(file, "package dep\n")
			archive.Close()
		case "/dep":
			fmt.Fprintf(w, `{"name": "dep", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "dep", "version": "1.0.0", "dist": {"tarball": "http://%s/dep.tgz"}}}}`, r.Host)
		case "/dep.tgz":
			http.ServeFile(w, r, h.path("dep.tgz"))
		default:
			http.NotFound(w, r)
		}
	}).URL
}

func (h *host) installFrom(registry string) inside {
	skipIfShort(h, "it runs go and npm")
	needProgram(h, "go")
	needProgram(h, "npm")
	h.env = append(h.env, "GOPROXY="+registry, "GOSUMDB=off", "GOTOOLCHAIN=local")
	h.write("home/.npmrc", "registry="+registry+"\naudit=false\nupdate-notifier=false\n//other.test/:_authToken=dummy123\n")
	h.write("work/go.mod", "module app\n\nrequire example.test/dep v1.0.0\n")
	h.write("work/package.json", `{"dependencies": {"dep": "1.0.0"}}`)
	in := h.open()
	in.works(`go mod download example.test/dep; cat $HOME/go/pkg/mod/example.test/dep@v1.0.0/dep.go`, "package dep")
	in.works(`npm install; ls $HOME/.npm/_cacache; cat node_modules/dep/package.json`, `"version": "1.0.0"`)
	return in
}

func TestPackagesFromARegistryOnTheLoopback(t *testing.T) {
	h := newHost(t, levels()[0].kind)
	h.installFrom(h.registry())
}

func TestPackagesThroughTheUsersProxy(t *testing.T) {
	eachLevel(t, func(_ *testing.T, h *host) {
		h.env = append(h.env, "HTTP_PROXY="+h.registry())
		h.write("work/sub/.npmrc", "registry=http://repository.test/\n")
		in := h.installFrom("http://registry.test")
		in.denied(`curl -fsS http://repository.test/dep`, "--allow-host repository.test")
	})
}

func TestNetworkSettings(t *testing.T) {
	eachLevel(t, func(_ *testing.T, h *host) {
		proxy := h.registry()
		h.env = append(h.env, "HTTP_PROXY="+proxy, "GOPROXY=http://registry.test")
		h.settings.Network, h.settings.AllowHosts = "off", []string{"*.allowed.test"}
		in := h.open()
		in.denied(`curl -fsS http://registry.test/dep`, "--allow-host registry.test")
		in.works(`curl -fsS http://a.allowed.test/dep`, "dist-tags")
		h.settings.Network = "on"
		h.open().works(`$HELPER dial tcp `+h.serve("tcp", "127.0.0.1:0")+`; echo " $HTTP_PROXY"`, "greetings "+proxy)
	})
}

// startPostgres runs a server of the test's own, and returns its port and the folder of its socket.
func (h *host) startPostgres() (port int, dir string) {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if onPath, err := exec.LookPath("postgres"); err == nil {
		servers = append(servers, onPath)
	}
	if len(servers) == 0 {
		missing(h, "PostgreSQL is not installed")
	}
	dir = h.path("pg")
	h.outside("chmod 755 .; mkdir -m 777 pg")
	command := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C", "PATH=" + filepath.Dir(resolve(servers[0])) + ":/usr/bin:/bin"}
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			h.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(h, err)
	port = portOf(free.Addr().String())
	command("initdb -N -A trust -U app data")
	free.Close()
	command(fmt.Sprintf(`pg_ctl -w -D data -l log -o "-F -p %d -k %s" start`, port, dir))
	h.Cleanup(func() { command("pg_ctl -D data -m immediate stop") })
	return port, dir
}

const nobody = 65534

func TestPostgreSQLOnTheHost(t *testing.T) {
	skipIfShort(t, "it runs PostgreSQL")
	t.Parallel()
	needProgram(t, "psql")
	port, dir := newHost(t, Off).startPostgres()
	socket := fmt.Sprintf("%s/.s.PGSQL.%d", dir, port)
	query := func(host string) string {
		return fmt.Sprintf(`psql -XAt -h %s -p %d -U app postgres -c "select repeat('ab', 100000) || 6 * 7"`, host, port)
	}
	eachLevel(t, func(_ *testing.T, h *host) {
		if in := h.open(); in.confiner.level.isolates {
			in.denied(query("localhost"), fmt.Sprint("--allow-port ", port))
			in.denied(query(dir), "--allow-socket "+socket)
		}
		h.settings.AllowPorts, h.settings.AllowSockets = []int{port}, []string{socket}
		in := h.open()
		in.works(query("localhost"), strings.Repeat("ab", 100000)+"42")
		in.works(query(dir), "ab42")
	})
}
