package e2e

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/pgtest"
)

// kubernetes is a real API server over a real etcd, both on loopback. It has no nodes and no controllers.
type kubernetes struct{ config string }

func startKubernetes(t *testing.T) kubernetes {
	need(t, "etcd", "kube-apiserver", "kubectl", "helm")
	r := newRig(t, nil)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	r.must(err)
	keyFile := r.outside("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	etcd, peer, port, token := "http://127.0.0.1:"+pgtest.FreePort(t), "http://127.0.0.1:"+pgtest.FreePort(t), pgtest.FreePort(t), rand.Text()
	r.daemon("etcd", "--data-dir", "etcd", "--unsafe-no-fsync", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	r.daemon("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", "certs", "--secure-port", port, "--bind-address", "127.0.0.1",
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24",
		"--token-auth-file", r.outside("tokens", token+",admin,admin,system:masters\n"), "--disable-admission-plugins", "ServiceAccount",
		"--service-account-issuer", "tests", "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile)
	k := kubernetes{r.outside("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: t,
contexts: [{name: t, context: {cluster: t, user: t}}], users: [{name: t, user: {token: %q}}],
clusters: [{name: t, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %q}}]}`, token, port, r.path("certs/apiserver.crt")))}
	r.must(os.Chmod(k.config, 0o600))
	r.env = append(r.env, "KUBECONFIG="+k.config)
	r.eventually("the API server is ready", func() bool {
		if !r.exists("certs/apiserver.key") {
			return false
		}
		_, err := r.attempt("kubectl", "get", "--raw", "/readyz")
		return err == nil
	})
	return k
}

func (r *rig) daemon(program string, args ...string) {
	var log output
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, r.env, &log, &log
	r.must(cmd.Start())
	r.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if cmd.ProcessState.Exited() {
			r.Errorf("%s ended by itself:\n%s", program, tailOf(log.String()))
		}
	})
}

// attempt runs another program than tenon. It returns its standard output, and an error that holds the rest.
func (r *rig) attempt(program string, args ...string) (string, error) {
	var stderr output
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(slices.Clone(r.env), "TENON="+binary), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, tailOf(stderr.String()))
	}
	return strings.TrimSpace(string(out)), err
}

func (r *rig) succeed(program string, args ...string) string {
	r.Helper()
	out, err := r.attempt(program, args...)
	r.must(err)
	return out
}

// refuses checks that a program fails, and says these things.
func (r *rig) refuses(says []string, program string, args ...string) {
	r.Helper()
	_, err := r.attempt(program, args...)
	if err == nil {
		r.Fatalf("%s %v succeeded", program, args)
	}
	_, stderr, _ := strings.Cut(err.Error(), "\n")
	contains(r, stderr, says...)
}

// resource has the fields that the tests read, of any kind.
type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	// BinaryData is a ConfigMap's. A Secret has its bytes in Data, as base64.
	BinaryData map[string][]byte
	Spec       struct {
		Replicas    int
		Selector    map[string]any
		PodSelector struct{ MatchLabels map[string]any }
		Ingress     []struct {
			From []struct {
				PodSelector *struct{ MatchLabels map[string]any }
			}
			Ports []struct{ Port int }
		}
		Ports []struct {
			Port       int
			TargetPort string
		}
		Template json.RawMessage
	}
}

type podTemplate struct {
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     struct {
		InitContainers, Containers []container
		Volumes                    []podVolume
	}
}

type container struct {
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	EnvFrom []struct{ SecretRef struct{ Name string } }
	Ports   []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts []struct {
		Name, MountPath, SubPath string
		ReadOnly                 bool
	}
	ReadinessProbe, LivenessProbe struct{ HTTPGet struct{ Path string } }
}

type podVolume struct {
	Name      string
	ConfigMap *projection
	Projected *struct {
		Sources []struct{ ConfigMap projection }
	}
	Secret                *struct{ SecretName string }
	PersistentVolumeClaim *struct{ ClaimName string }
}

type projection struct {
	Name  string
	Items []struct{ Key, Path string }
}

// release is the chart as installed in a namespace that admits only restricted pods.
type release struct {
	*rig
	namespace string
	// objects are by kind, a slash and name.
	objects map[string]resource
	// addresses stand in for those of pods, by their Deployment's name.
	addresses map[string]string
}

func (k kubernetes) namespace(r *rig, name string) *release {
	r.env = append(r.env, "KUBECONFIG="+k.config)
	l := &release{rig: r, namespace: name, addresses: map[string]string{}}
	l.kubectl("create", "-f", r.outside("namespace.yaml", "---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+name+", labels: {pod-security.kubernetes.io/enforce: restricted}}}"))
	return l
}

func (l *release) kubectl(args ...string) string {
	l.Helper()
	return l.succeed("kubectl", append([]string{"--namespace", l.namespace}, args...)...)
}

// install installs or upgrades, and reads back what the API server stored.
func (l *release) install(archive, values string) {
	l.Helper()
	l.succeed("helm", "upgrade", "--install", "shop", archive, "--namespace", l.namespace, "--values", l.outside("values.yaml", values))
	var list struct{ Items []resource }
	l.must(json.Unmarshal([]byte(l.kubectl("get", "deployments,services,configmaps,secrets,persistentvolumeclaims,networkpolicies", "-o", "json")), &list))
	l.objects = map[string]resource{}
	for _, item := range list.Items {
		l.objects[item.Kind+"/"+item.Metadata.Name] = item
	}
}

func (l *release) get(kind, name string) resource {
	l.Helper()
	found, ok := l.objects[kind+"/"+name]
	if !ok {
		l.Fatalf("there is no %s %s among %v", kind, name, slices.Sorted(maps.Keys(l.objects)))
	}
	return found
}

func (l *release) all(kind string) (found []resource) {
	for _, key := range slices.Sorted(maps.Keys(l.objects)) {
		if l.objects[key].Kind == kind {
			found = append(found, l.objects[key])
		}
	}
	return found
}

func (l *release) template(deployment string) (pod podTemplate) {
	l.must(json.Unmarshal(l.get("Deployment", deployment).Spec.Template, &pod))
	return pod
}

// admitsPods has the API server check the pod of each Deployment, which no controller is there to make.
func (l *release) admitsPods() {
	l.Helper()
	var pods []string
	for _, deployment := range l.all("Deployment") {
		var template struct{ Spec json.RawMessage }
		l.must(json.Unmarshal(deployment.Spec.Template, &template))
		pods = append(pods, object("apiVersion", "v1", "kind", "Pod", "metadata", map[string]string{"name": deployment.Metadata.Name}, "spec", template.Spec))
		contains(l, strings.Join(strings.Fields(string(template.Spec)), ""), `"readOnlyRootFilesystem":true`, `"automountServiceAccountToken":false`, `"runAsUser":10001`)
	}
	l.kubectl("create", "--dry-run=server", "-f", l.outside("pods.json", strings.Join(pods, "\n")))
}

func selects(selector map[string]any, pod podTemplate) bool {
	for label, value := range selector {
		if pod.Metadata.Labels[label] != value {
			return false
		}
	}
	return true
}

// admits reads the ingress rules of the NetworkPolicies.
func (l *release) admits(from, to string, port int) bool {
	isolated := false
	for _, policy := range l.all("NetworkPolicy") {
		if !selects(policy.Spec.PodSelector.MatchLabels, l.template(to)) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			for _, peer := range rule.From {
				if rule.Ports[0].Port == port && peer.PodSelector != nil && selects(peer.PodSelector.MatchLabels, l.template(from)) {
					return true
				}
			}
		}
	}
	return !isolated
}

func (l *release) addressOf(deployment string) string {
	if l.addresses[deployment] == "" {
		l.addresses[deployment] = "127.0.0.1:" + pgtest.FreePort(l)
	}
	return l.addresses[deployment]
}

// route follows a URL through its Service to the one Deployment behind it, which must let the caller in.
func (l *release) route(caller, address string) string {
	u, err := url.Parse(address)
	l.must(err)
	service := l.get("Service", u.Hostname()).Spec
	behind := slices.DeleteFunc(l.all("Deployment"), func(d resource) bool { return !selects(service.Selector, l.template(d.Metadata.Name)) })
	if len(behind) != 1 {
		l.Fatalf("%s leads to %d Deployments", address, len(behind))
	}
	target := behind[0].Metadata.Name
	port := l.template(target).Spec.Containers[0].Ports[0]
	equal(l, "the port of "+address+", its target, and whether "+caller+" may call",
		fmt.Sprint(service.Ports[0].Port, " ", service.Ports[0].TargetPort, " ", l.admits(caller, target, port.ContainerPort)), u.Port()+" "+port.Name+" true")
	return "http://" + l.addressOf(target)
}

// pod does a kubelet's work with folders and loopback ports: only paths and addresses are changed.
type pod struct {
	*release
	podTemplate
	deployment, root string
}

// schedule makes a pod's volumes, and runs its init containers.
func (l *release) schedule(deployment string) *pod {
	l.Helper()
	p := &pod{release: l, podTemplate: l.template(deployment), deployment: deployment, root: l.TempDir()}
	for _, v := range p.Spec.Volumes {
		l.must(os.MkdirAll(p.folderOf(v.Name), 0o755))
		p.project(p.folderOf(v.Name), p.filesOf(v))
	}
	for _, c := range p.Spec.InitContainers {
		start := p.launchOf(c)
		cmd := exec.Command(start.args[0], start.args[1:]...)
		cmd.Env = start.env
		if out, err := cmd.CombinedOutput(); err != nil {
			l.Fatalf("%v: %v\n%s", c.Command, err, out)
		}
	}
	return p
}

func (p *pod) folderOf(volume string) string {
	v := p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v podVolume) bool { return v.Name == volume })]
	if claim := v.PersistentVolumeClaim; claim != nil {
		return filepath.Join(p.home, "claims", p.get("PersistentVolumeClaim", claim.ClaimName).Metadata.Name)
	}
	return filepath.Join(p.root, volume)
}

func (l *release) secret(name string) map[string]string {
	values := map[string]string{}
	for key, encoded := range l.get("Secret", name).Data {
		var value []byte
		l.must(json.Unmarshal([]byte(`"`+encoded+`"`), &value))
		values[key] = string(value)
	}
	return values
}

func (p *pod) filesOf(v podVolume) map[string]string {
	var sources []projection
	switch {
	case v.Secret != nil:
		return p.secret(v.Secret.SecretName)
	case v.ConfigMap != nil:
		sources = append(sources, *v.ConfigMap)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			sources = append(sources, source.ConfigMap)
		}
	}
	files := map[string]string{}
	for _, source := range sources {
		stored := p.get("ConfigMap", source.Name)
		if len(source.Items) == 0 {
			maps.Copy(files, stored.Data)
		}
		for _, item := range source.Items {
			files[item.Path] = cmp.Or(stored.Data[item.Key], string(stored.BinaryData[item.Key]))
		}
	}
	return files
}

// project lays files out behind links, as a kubelet does.
func (p *pod) project(dir string, files map[string]string) {
	for path, content := range files {
		p.write(filepath.Join(dir, "..stamp", path), content)
		top, _, _ := strings.Cut(path, "/")
		for link, target := range map[string]string{"..data": "..stamp", top: "..data/" + top} {
			if link = filepath.Join(dir, link); !p.exists(link) {
				p.must(os.Symlink(target, link))
			}
		}
	}
}

var (
	serviceURL   = regexp.MustCompile(`http://shop-tenon-[a-z]+:\d+`)
	absolutePath = regexp.MustCompile(`(^|[= ])/[^ "\n]*`)
)

// localize rewrites the paths in a text that lie on a container's mounts, and the URLs of Services.
func (p *pod) localize(c container, text string) string {
	text = absolutePath.ReplaceAllStringFunc(text, func(found string) string {
		before, path, _ := strings.Cut(found, "/")
		for _, mount := range c.VolumeMounts {
			if rest, ok := strings.CutPrefix("/"+path+"/", mount.MountPath+"/"); ok && mount.SubPath == "" {
				return before + filepath.Join(p.folderOf(mount.Name), rest)
			}
		}
		p.Fatalf("%s of %s lies on no volume", found, p.deployment)
		return ""
	})
	return serviceURL.ReplaceAllStringFunc(text, func(address string) string { return p.route(p.deployment, address) })
}

// launchOf adds to the container's variables only PATH, and what lets Go use this machine's cache.
func (p *pod) launchOf(c container) launch {
	start := launch{env: append([]string{"PATH=" + os.Getenv("PATH")}, goEnv...)}
	for _, mount := range c.VolumeMounts {
		if mount.SubPath != "" {
			p.write(p.localize(c, mount.MountPath), p.read(filepath.Join(p.folderOf(mount.Name), mount.SubPath)))
		}
	}
	for _, arg := range slices.Concat(c.Command, c.Args) {
		if len(c.Ports) > 0 && arg == fmt.Sprint("--addr=:", c.Ports[0].ContainerPort) {
			arg, start.url = "--addr="+p.addressOf(p.deployment), "http://"+p.addressOf(p.deployment)
		}
		start.args = append(start.args, p.localize(c, strings.ReplaceAll(arg, "$$", "$")))
	}
	for _, from := range c.EnvFrom {
		for name, value := range p.secret(from.SecretRef.Name) {
			start.env = append(start.env, name+"="+value)
		}
	}
	for _, variable := range c.Env {
		value := p.localize(c, strings.ReplaceAll(variable.Value, "$$", "$"))
		if from := variable.ValueFrom; from != nil {
			value = p.secret(from.SecretKeyRef.Name)[from.SecretKeyRef.Key]
		}
		if variable.Name == "GIT_CONFIG_GLOBAL" {
			p.write(value+".local", p.localize(c, p.read(value)))
			value += ".local"
		}
		start.env = append(start.env, variable.Name+"="+value)
	}
	return start
}

func (p *pod) main() launch { return p.launchOf(p.Spec.Containers[0]) }
