//go:build unix

package ecosystem

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

func userWith(t *testing.T, files map[string]string, env ...string) toolchain.User {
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
	u := toolchain.User{"HOME=" + home, "PATH=" + home + "/bin"}
	for _, entry := range env {
		u = append(u, strings.ReplaceAll(entry, "~", home))
	}
	return u
}

func TestRegistries(t *testing.T) {
	u := userWith(t, map[string]string{
		"goenv":                 "GOPROXY=https://go1.test|go2.test,direct\nGOSUMDB=sum.test+key\n",
		".npmrc":                "registry=https://npm.test/\n@a:registry=https://scope.test\n; registry=https://no.test\nhttps-proxy=http://no.test\ninit-author-url=https://no.test\n",
		".yarnrc.yml":           "npmRegistryServer: \"https://yarn.test\"\nhttpProxy: http://no.test\n",
		".config/pip/pip.conf":  "[global]\nextra-index-url =\n  https://pip1.test/simple\n  https://pip2.test/simple\nproxy = http://no.test\n",
		".config/uv/uv.toml":    "[[index]]\nurl = \"https://uv.test/simple\"\n",
		".cargo/config.toml":    "[source.crates-io]\nreplace-with = \"m\"\n[source.m]\nregistry = \"sparse+https://cargo.test/\"\n",
		".m2/settings.xml":      "<settings xmlns=\"http://no.test\"><!-- <url>https://no.test</url> --><mirror><url>https://maven.test/m2</url></mirror>",
		".gradle/init.gradle":   "maven { url 'https://gradle.test/m2' }\n// url https://no.test\n",
		".bundle/config":        "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://bundler.test\"\n",
		".gemrc":                ":sources:\n- https://gem.test/\nhttp_proxy: http://no.test\n",
		".composer/config.json": `{"repositories": [{"type": "composer", "url": "https:\/\/composer.test"}, {"packagist.org": false}]}`,
	}, "GOENV=~/goenv", "PIP_INDEX_URL=https://pip3.test/simple", "npm_config_proxy=http://no.test")
	got := strings.Join(u.Registries(Toolchains()), " ")
	for name := range strings.FieldsSeq("go1 go2 sum npm scope yarn pip1 pip2 pip3 uv cargo maven gradle bundler gem composer") {
		if !strings.Contains(got, "https://"+name+".test") {
			t.Errorf("%s is not in %s", name, got)
		}
	}
	for _, unwanted := range []string{"no.test", "direct", "golang.org", "registry.yarnpkg.com", "crates.io", "rubygems.org", "packagist.org"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("%s is in %s", unwanted, got)
		}
	}
	defaults := userWith(t, nil).Registries(Toolchains())
	for host := range strings.FieldsSeq("proxy.golang.org static.crates.io rubygems.org repo.packagist.org") {
		if !slices.Contains(defaults, "https://"+host) {
			t.Errorf("%s is not among the defaults %v", host, defaults)
		}
	}
}

func TestCachesAreMadeForInstalledToolsAndHoldNoPrograms(t *testing.T) {
	u := userWith(t, map[string]string{"bin/go": "", "bin/npm": "", "bin/pip": "", "bin/uv": "", "bin/cargo": "", "bin/bundle": "", "bin/composer": "",
		".npmrc": "cache=~/npm-cache\n", ".m2/repository/x": ""},
		"GOPATH=~/gopath:~/second", "GOCACHE=~/built", "PIP_CACHE_DIR=~", "UV_CACHE_DIR=~/bin", "CCACHE_DIR=~/.cargo", "COMPOSER_HOME=~/php")
	got := u.Caches(Toolchains())
	for name, want := range map[string]bool{
		"built": true, "gopath/pkg/mod": true, "npm-cache": true, ".cargo/registry": true, ".m2/repository": true, ".bundle/cache": true, "php/cache": true,
		"": false, "bin": false, "gopath": false, ".cargo": false, ".m2": false, ".gradle/caches": false, ".bundle": false, "php": false,
	} {
		if slices.Contains(got, u.Home(name)) != want {
			t.Errorf("%q: want %t in %v", name, want, got)
		}
	}
	if _, err := os.Stat(u.Home(".gradle")); err == nil {
		t.Error("a cache was made for a tool that is not installed")
	}
}

func TestSettingsKeepTheirMirrorsAndLoseTheirLogins(t *testing.T) {
	u := userWith(t, map[string]string{
		".npmrc":                "registry=https://mirror.test\n//mirror.test/:_authToken=dummy123\n",
		".bundle/config":        "---\nBUNDLE_GEMS__EXAMPLE__TEST: \"ann:dummy123\"\nBUNDLE_MIRROR__ALL: \"https://mirror.test\"\n",
		".composer/config.json": `{"config": {"github-oauth": {"a.test": "dummy123"}}, "repositories": {"packagist": {"url": "https://mirror.test"}}}`,
		".gemrc":                ":sources:\n- https://mirror.test\n",
	})
	mixed := u.MixedFiles(Toolchains())
	if len(mixed) != 3 {
		t.Fatalf("want the three files that hold a login, got %v", mixed)
	}
	for _, file := range mixed {
		if strings.Contains(file.Clean, "dummy123") || !strings.Contains(file.Clean, "https://mirror.test") {
			t.Errorf("%s became %q", file.Path, file.Clean)
		}
	}
}

func TestCredentialsOfEachEcosystemAreListed(t *testing.T) {
	u := userWith(t, nil)
	got := u.Credentials(Toolchains())
	for name := range strings.FieldsSeq(".ssh .pypirc .cargo/credentials.toml .m2/settings-security.xml .gem/credentials .composer/auth.json") {
		if !slices.Contains(got, u.Home(name)) {
			t.Errorf("%s is not in %v", name, got)
		}
	}
}
