package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
)

// ErrCloudCredentials means that a CLI is set up for a cloud's model service, and the request does not pass that cloud's credentials.
var ErrCloudCredentials = errors.New("cloud credentials are passed only on request")

// Two values of event.AgentInfo.Credential. Any other names a variable or a setting.
const (
	StoredSignIn = "stored sign-in"
	NoCredential = "none found"
)

// user is what a descriptor may know of the person whose CLI it is.
type user struct {
	// env is all that is set, and given the part that the caller added.
	env, given environment
	// home is the user's home, and folder the CLI's own.
	home, folder string
	// keychainHas reports whether the macOS Keychain has an item of that service. It reads no secret.
	keychainHas func(service string) bool
}

func (r *Runner) userOf(ctx context.Context, d *descriptor, q *Request) user {
	u := user{env: r.environ, given: newEnvironment(r.environ.goos, slices.Concat(r.options.Env, q.Env))}
	u.env.set(u.given.entries...)
	u.home = cmp.Or(u.env.get("HOME"), u.env.get("USERPROFILE"))
	if u.env.goos == "windows" {
		u.home = cmp.Or(u.env.get("USERPROFILE"), u.home)
	}
	if moved := u.env.get(d.homeVariable); moved != "" {
		u.folder, _ = filepath.Abs(d.folderIn(moved)) // with no working folder there is no sign-in to find
	} else if u.home != "" {
		u.folder = filepath.Join(u.home, d.homeName)
	}
	u.keychainHas = func(service string) bool {
		if u.env.goos != "darwin" {
			return false
		}
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := exec.CommandContext(ctx, r.security, "find-generic-password", "-s", service).Run()
		return err == nil
	}
	return u
}

// folderIn returns where the CLI keeps its files when its home variable has that value.
func (d *descriptor) folderIn(home string) string {
	if d.nestedHome {
		return filepath.Join(home, d.homeName)
	}
	return home
}

// file returns the path of one of the CLI's files, or "" if the user has no home.
func (u user) file(name string) string {
	if u.folder == "" {
		return ""
	}
	return filepath.Join(u.folder, name)
}

// account is how a CLI reaches its service.
type account struct {
	// credential describes it to a person. stored is set when it is a sign-in, which may have a subscription's limits.
	credential string
	stored     bool
	// model is the one that the user's settings choose, if any.
	model string
	// links are the user's files that a clean home shares, and settings what its own files hold, by name.
	links    []string
	settings map[string]map[string]any
	// lock is set where the CLI takes one to renew a sign-in among those.
	lock *renewalLock
	// pass names the inherited variables that it needs, and env holds those to set.
	pass, env []string
	hosts     []string
	keychain  bool
	// tiedToHome is set when the sign-in works only in the user's own folder.
	tiedToHome bool
	// secrets are the values to mask, beside those of variables.
	secrets []string
}

// wantsKey reports whether the caller gave or asked for one of the keys, which then beats a stored sign-in.
func (u user) wantsKey(q *Request, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		asked := u.env.matches(q.PassEnv, key) || u.given.get(key) != ""
		return asked && u.env.get(key) != ""
	})
}

// link shares a file of sign-in data if the user has it, and reports whether so.
func (a *account) link(u user, name string) bool {
	if info, err := os.Stat(u.file(name)); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	content, _ := readJSON(u.file(name)) // the CLI says what is wrong with it
	a.links = append(a.links, name)
	a.secrets = append(a.secrets, secretsIn(content, false)...)
	return true
}

// allowHost adds the host of an address to those that the CLI may reach. With no address it adds the default hosts.
func (a *account) allowHost(address string, defaults ...string) error {
	address = strings.TrimSpace(address)
	if address == "" {
		for _, host := range defaults {
			a.hosts = append(a.hosts, host+":443")
		}
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// It may hold a password, so it is not repeated.
		return errors.New(`its base URL is not a web address; write it in full, such as "https://HOST/v1"`)
	}
	password, _ := u.User.Password()
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	a.hosts = append(a.hosts, net.JoinHostPort(u.Hostname(), port))
	a.secrets = append(a.secrets, password)
	return nil
}

// useCloud sets the account up for a cloud's model service.
func (a *account) useCloud(q *Request, cloud, address string, hosts, signInHosts []string) error {
	if !q.CloudCredentials {
		return fmt.Errorf("it is set up for %s, and %w", cloud, ErrCloudCredentials)
	}
	a.credential = "cloud credentials for " + cloud
	return errors.Join(a.allowHost(address, hosts...), a.allowHost("", signInHosts...))
}

func (a *account) useBedrock(u user, q *Request, address, region string) error {
	region = cmp.Or(region, u.env.get("AWS_REGION"), u.env.get("AWS_DEFAULT_REGION"), "us-east-1")
	in := func(service string) string { return service + "." + region + ".amazonaws.com" }
	return a.useCloud(q, "Amazon Bedrock", address, []string{in("bedrock-runtime"), in("bedrock"), "bedrock-mantle." + region + ".api.aws"},
		[]string{"sts.amazonaws.com", in("sts"), in("oidc"), in("portal.sso")})
}

func (a *account) useVertex(q *Request, address, region string) error {
	hosts := []string{"aiplatform.googleapis.com"}
	if region != "" && region != "global" {
		hosts = append(hosts, region+"-aiplatform.googleapis.com")
	}
	return a.useCloud(q, "Vertex AI", address, hosts, []string{"oauth2.googleapis.com", "www.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com"})
}

// cloudFiles returns the folders and files of cloud credentials that the user has.
func (u user) cloudFiles() []string {
	var paths []string
	for _, name := range []string{".aws", ".azure", ".config/gcloud"} {
		paths = append(paths, filepath.Join(u.home, name))
	}
	for name := range strings.FieldsSeq("AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR") {
		paths = append(paths, u.env.get(name))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !lookup.Exists(path) })
}
