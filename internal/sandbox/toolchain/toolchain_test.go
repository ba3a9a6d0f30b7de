//go:build unix

package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func userWith(t *testing.T, files map[string]string, env ...string) User {
	home := t.TempDir()
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	u := User{"HOME=" + home, "PATH=" + home + "/bin"}
	for _, entry := range env {
		u = append(u, strings.ReplaceAll(entry, "~", home))
	}
	return u
}

func TestRegistries(t *testing.T) {
	u := userWith(t, map[string]string{
		"goenv":                "GOPROXY=https://go1.test|go2.test,direct\nGOSUMDB=sum.test+key\n",
		".npmrc":               "registry=https://npm.test/\n@a:registry=https://scope.test\n; registry=https://no.test\nhttps-proxy=http://no.test\ninit-author-url=https://no.test\n",
		".yarnrc.yml":          "npmRegistryServer: \"https://yarn.test\"\nhttpProxy: http://no.test\n",
		".config/pip/pip.conf": "[global]\nextra-index-url =\n  https://pip1.test/simple\n  https://pip2.test/simple\nproxy = http://no.test\n",
		".config/uv/uv.toml":   "[[index]]\nurl = \"https://uv.test/simple\"\n",
		".cargo/config.toml":   "[source.crates-io]\nreplace-with = \"m\"\n[source.m]\nregistry = \"sparse+https://cargo.test/\"\n",
		".m2/settings.xml":     "<settings xmlns=\"http://no.test\"><!-- <url>https://no.test</url> --><mirror><url>https://maven.test/m2</url></mirror>",
		".gradle/init.gradle":  "maven { url 'https://gradle.test/m2' }\n// url https://no.test\n",
	}, "GOENV=~/goenv", "PIP_INDEX_URL=https://pip3.test/simple", "npm_config_proxy=http://no.test")
	got := strings.Join(u.Registries(), " ")
	for name := range strings.FieldsSeq("go1 go2 sum npm scope yarn pip1 pip2 pip3 uv cargo maven gradle") {
		if !strings.Contains(got, "https://"+name+".test") {
			t.Errorf("%s is not in %s", name, got)
		}
	}
	for _, unwanted := range []string{"no.test", "direct", "golang.org", "registry.yarnpkg.com", "crates.io"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("%s is in %s", unwanted, got)
		}
	}
	if got := userWith(t, nil).Registries(); !slices.Contains(got, "https://proxy.golang.org") || !slices.Contains(got, "https://static.crates.io") {
		t.Errorf("the defaults are %v", got)
	}
}

func TestCachesAreMadeForInstalledToolsAndHoldNoPrograms(t *testing.T) {
	u := userWith(t, map[string]string{"bin/go": "", "bin/npm": "", "bin/pip": "", "bin/uv": "", "bin/cargo": "", ".npmrc": "cache=~/npm-cache\n", ".m2/repository/x": ""},
		"GOPATH=~/gopath:~/second", "GOCACHE=~/built", "PIP_CACHE_DIR=~", "UV_CACHE_DIR=~/bin")
	got := u.Caches()
	for name, want := range map[string]bool{
		"built": true, "gopath/pkg/mod": true, "npm-cache": true, ".cargo/registry": true, ".m2/repository": true,
		"": false, "bin": false, "gopath": false, ".cargo": false, ".m2": false, ".gradle/caches": false,
	} {
		if slices.Contains(got, u.Home(name)) != want {
			t.Errorf("%q: want %t in %v", name, want, got)
		}
	}
	if _, err := os.Stat(u.Home(".gradle")); err == nil {
		t.Error("a cache was made for a tool that is not installed")
	}
}

func TestWithoutCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"registry=https://a.test/\n//a.test/:_authToken=x\n_auth = x\n//a.test/:_password=x\n@s:registry=https://b.test/@s": "registry=https://a.test/\n@s:registry=https://b.test/@s",
		"index-url = https://ann:p@ss@a.test/simple\n":                                                                             "index-url = https://a.test/simple\n",
		"npmScopes:\n  a:\n    npmAuthToken: x\n    npmAlwaysAuth: true\n":                                                         "npmScopes:\n  a:\n    npmAlwaysAuth: true\n",
		"<server><id>a</id><password>\nx</password></server>":                                                                      "<server><id>a</id></server>",
		"repoPassword=x\norg.gradle.parallel=true\n":                                                                               "org.gradle.parallel=true\n",
		"[http]\n\textraheader = AUTHORIZATION: basic x\n[user]\n\temail = a@b.test\n[remote \"o\"]\n\turl = ssh://git@a.test/r\n": "[http]\n[user]\n\temail = a@b.test\n[remote \"o\"]\n\turl = ssh://git@a.test/r\n",
	} {
		if got := WithoutCredentials(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
