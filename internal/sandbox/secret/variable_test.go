package secret

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// random is made up, like every secret here. Tokens are put together so that no scanner takes them for real ones.
const random = "q7Xk2PzR9vLm4TbW8nYc3HdJ"

func none(string) bool { return false }

func TestWhatLooksSecretIsWithheld(t *testing.T) {
	for _, entry := range []string{
		"GITHUB_TOKEN=x", "PGPASSWORD=1234", "stripe_secret_key=x", "PASSWORD2=x", "SECRET_KEY_BASE=x", "AWS_ACCESS_KEY_ID=x", "db.adminPassword=x",
		"npm_config_//registry.test/:_authToken=x", "NPM_CONFIG__AUTH=x", "MYSQL_PWD=x", "DB_PASSWORD=/home/made/up", "SIGNING_KEY=/a1/" + random,
		"DATABASE_URL=postgres://app:pw@db/app", "CACHE=redis://:pw@db:6379", "QUEUE=amqp://app:p/w@db/x", "DB=app:pw@tcp(db:3306)/app",
		"DB=jdbc:postgresql://db/app?user=a&password=pw", "DB=Server=db;Pwd=pw;", "SENTRY_DSN=https://0123456789abcdef0123@sentry.test/1",
		`CONFIG={"auths":{"r.test":{"auth":"YTpi"}}}`, "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20madeupvalue",
		"A=gh" + "p_" + random, "A=sk_" + "live_" + random, "A=-----BEGIN RSA PRIVATE" + " KEY-----\nAAAA", "A=" + random,
		"HOOK=https://hooks.slack" + ".com/services/T000/B000/" + random, "TOKEN_URL=https://a.test/?api_key=pw",
		"PIP_INDEX_URL=https://a:pw@pypi.test/?token=pw2", "WEBHOOK_URL=https://chat.test/hooks/0123456789abcdef0123", "NEXT_PUBLIC_MAPS_API_KEY=x",
	} {
		if kept, _ := Withhold([]string{entry}, none); kept != nil {
			t.Errorf("%q is kept as %q", entry, kept)
		}
	}
}

func TestOrdinaryVariablesStay(t *testing.T) {
	for _, entry := range []string{
		"SSH_AUTH_SOCK=/tmp/ssh-XXXXXXq7Xk2P/agent.12", "TOKENIZERS_PARALLELISM=false", "GIT_AUTHOR_NAME=Ann Lee", "PWD=/home/ann/token", "OLDPWD=/home",
		"DATABASE_URL=postgres://app@db:5432/app", "DATABASE_DSN=sqlite:///app.db", "REMOTE=ssh://git@git.test/a.git", "PATH=/opt/token:/usr/bin",
		"WEBHOOK_URL=https://shop.test/hooks/paid", "NEXT_PUBLIC_POSTHOG_KEY=x",
		"KEYBOARD=uk", "MAX_TOKENS=4096", "TOKEN_TTL=3600", "JWT_EXPIRES_IN=7d", "PASSWORD_STORE_DIR=/home/ann/p", "GIT_CONFIG_KEY_0=safe.directory",
		"ALLOW_EMPTY_PASSWORD=yes", "STRIPE_PUBLISHABLE_KEY=pk_test_" + random, "GOOGLE_APPLICATION_CREDENTIALS=/home/ann/g.json", "SSL_KEY=certs/a.pem",
		"GITHUB_SHA=0123456789abcdef0123456789abcdef01234567", "CLIENT_ID=" + random, "GITHUB_TOKEN=", "XAUTHORITY=/home/ann/.Xauthority",
		"HTTPS_PROXY=http://proxy.test:3128", "NPM_CONFIG_REGISTRY=http://r.test:4873/@acme/", "CDN=https://cdn.test:8443/npm/vue@3.4/x.js",
		"SECRETS_ROOT=/home/ann/shop2027", "TOKEN_CACHE=~/.cache/shop",
		"POSTGRES_INITDB_ARGS=--auth=scram-sha-256", "TEST_CLASS=OrdersV2IntegrationTestSuite", "=C:=C:\\a", "LS_COLORS=di=01;34:*.key=01;31:",
	} {
		if kept, withheld := Withhold([]string{entry}, none); withheld != nil || !slices.Equal(kept, []string{entry}) {
			t.Errorf("%q became %q", entry, kept)
		}
	}
}

func TestAnAddressLosesOnlyItsLogin(t *testing.T) {
	for entry, want := range map[string]string{
		"HTTPS_PROXY=http://ann:p%40ss@proxy.test:3128":                     "HTTPS_PROXY=http://proxy.test:3128",
		"https_proxy=ann:p@ss@proxy.test:3128":                              "https_proxy=proxy.test:3128",
		"ALL_PROXY=socks5h://ann:pw@proxy.test":                             "ALL_PROXY=socks5h://proxy.test",
		"GOPROXY=https://a:pw@one.test,https://b:pw@two.test|direct":        "GOPROXY=https://one.test,https://two.test|direct",
		"GOPROXY=https://one.test,https://token@two.test":                   "GOPROXY=https://one.test,https://two.test",
		"PIP_EXTRA_INDEX_URL=https://token@one.test/s https://two.test/s":   "PIP_EXTRA_INDEX_URL=https://one.test/s https://two.test/s",
		"GIT_CONFIG_KEY_0=url.https://x:pw@git.test/.insteadOf":             "GIT_CONFIG_KEY_0=url.https://git.test/.insteadOf",
		"GIT_CONFIG_VALUE_1=Authorization: Basic bWFkZTp1cA==":              "GIT_CONFIG_VALUE_1=",
		"MAVEN_OPTS=-Xmx2g -Dhttp.proxyPassword=pw -Dhttp.proxyHost=p.test": "MAVEN_OPTS=-Xmx2g -Dhttp.proxyHost=p.test",
	} {
		if kept, withheld := Withhold([]string{entry}, none); !slices.Equal(kept, []string{want}) || !slices.Equal(withheld, []string{entry}) {
			t.Errorf("%q became %q", entry, kept)
		}
	}
}

func TestACopyOfASecretGoesWithItAndAnAllowedOneStays(t *testing.T) {
	environ := []string{"API_TOKEN=0123456789abcdef", "COMMAND=deploy -t 0123456789abcdef", "DB_PASSWORD=shop2027", "PWD=/home/shop2027", "NPM_TOKEN=x"}
	kept, _ := Withhold(environ, func(name string) bool { return strings.HasPrefix(name, "NPM") })
	if diff := cmp.Diff(environ[3:], kept); diff != "" {
		t.Error(diff)
	}
}

func TestAPathStaysAlthoughAPasswordIsAPartOfIt(t *testing.T) {
	environ := []string{"DB_PASSWORD=shop-backend-2027", "PATH=" + filepath.Join(t.TempDir(), "shop-backend-2027", "bin")}
	kept, _ := Withhold(environ, none)
	if diff := cmp.Diff(environ[1:], kept); diff != "" {
		t.Error(diff)
	}
}

func TestAWithheldValueThatCouldBeANameIsNotMasked(t *testing.T) {
	got := Distinctive([]string{"DB_PASSWORD=shop-backend", "HOME=/home/user2027", "URL=pg://app:s3cr3t%21pw@db/x"})
	if diff := cmp.Diff([]string{"s3cr3t!pw", "s3cr3t%21pw"}, got); diff != "" {
		t.Error(diff)
	}
}
