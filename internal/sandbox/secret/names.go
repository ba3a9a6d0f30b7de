package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// secretEndings make a word secret also when it is run together with another, as in PGPASSWORD.
	secretEndings = "TOKEN SECRET SECRETS PASSWORD PASSWORDS PASSWD PASSPHRASE PASSCODE CREDENTIAL CREDENTIALS AUTHORIZATION MNEMONIC " +
		"APIKEY SECRETKEY PRIVATEKEY PRIVKEY ACCESSKEY APPKEY AUTHKEY MASTERKEY LICENSEKEY SIGNINGKEY ENCRYPTIONKEY ACCOUNTKEY SSHKEY " +
		"SSHPASS DBPASS STOREPASS KEYPASS"
	// secretWords are secret only as words of their own: BYPASS and KEYBOARD are not.
	secretWords = "KEY KEYS PAT PASS PW PWD PSW CREDS SALT PEPPER"
	// secretLastWords are secret only at the end of a name: NPM_CONFIG__AUTH is, and SSH_AUTH_SOCK is not.
	secretLastWords = "AUTH JWT BEARER COOKIE"
	// properties, at the end of a name, say that the value describes a secret or leads to it.
	properties = "FILE FILENAME PATH DIR DIRECTORY FOLDER LOCATION SOCK SOCKET URL URI ENDPOINT HOST PORT DOMAIN REGION ARN NAME USER USERNAME " +
		"EMAIL HEADER PREFIX SUFFIX TYPE FORMAT ALGORITHM ALG ALGO METHOD MODE BACKEND PROVIDER DRIVER STORE HELPER COMMAND CMD ISSUER AUDIENCE SCOPE SCOPES " +
		"TTL TIMEOUT EXPIRY EXPIRE EXPIRES EXPIRATION LIFETIME DURATION AGE INTERVAL TIME MS SECONDS MINUTES HOURS DAYS " +
		"LENGTH SIZE BITS LIMIT COUNT ROUNDS MIN MAX VERSION ENABLED DISABLED REQUIRED"
	// publicKeys, before KEY, name one that is published or that only identifies something.
	publicKeys = "PUBLIC PUB PUBLISHABLE SITE CACHE SORT PARTITION FOREIGN PROJECT IDEMPOTENCY"
	switches   = "true false yes no on off 0 1 none null nil undefined"
)

// wordsOf splits a name such as db.adminPassword2 into words in capitals, without the digits that end them.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToUpper(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func lastOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// isNamedSecret reports whether the words of a name say that its value is a secret, and the value could be one.
func isNamedSecret(words []string, value string) bool {
	name := strings.Join(words, "_")
	if name == "PWD" || name == "GIT_CONFIG_KEY" || isIn(switches, strings.ToLower(value)) {
		return false
	}
	last := lastOf(words)
	if slices.Contains(words, "WEBHOOK") && webhookPattern().MatchString(value) {
		return true
	}
	if slices.Contains(words, "DSN") && strings.HasPrefix(value, "http") && strings.Contains(value, "@") {
		return true // its user is the key
	}
	if isIn(properties, last) || strings.HasSuffix(name, "_EXPIRES_IN") {
		return false
	}
	// A password may look like a path. SIGNING_KEY and SECRETS_ROOT may be one.
	if isPath(value) && (!isSecretWord(last) || isIn("KEY KEYS CREDENTIALS CREDS SECRETS", last)) {
		return false
	}
	for i, word := range words {
		if isSecretWord(word) && !namesPublicKey(words[:i+1]) {
			return true
		}
	}
	return isIn(secretLastWords, last)
}

// namesPublicKey reports whether words end in a key that is no secret, as in NEXT_PUBLIC_POSTHOG_KEY.
func namesPublicKey(words []string) bool {
	if !isIn("KEY KEYS", lastOf(words)) {
		return false
	}
	before := lastOf(words[:len(words)-1])
	return isIn(publicKeys, before) || (slices.Contains(words, "PUBLIC") && !isIn("PRIVATE API SECRET", before))
}

// webhookPattern matches an address that is its own credential, as it has a long id in its path.
var webhookPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https://[^/]+/\S*[\w-]{20}`) })

func isSecretWord(word string) bool {
	for ending := range strings.FieldsSeq(secretEndings) {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return isIn(secretWords, word)
}

var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:~|\.\.?|[A-Za-z]:)[/\\]|/[\w.@ -]+/)[\w.@ /\\-]+$|^[\w./-]+\.(?:pem|key|json|p8|p12|pfx|jks)$`)
})

func isPath(value string) bool { return pathPattern().MatchString(value) && !looksRandom(value) }

// namesPublicValue reports whether a name is that of an id, a digest or a public key, which look random and are no secret.
func namesPublicValue(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return isIn("ID IDS SHA HASH DIGEST CHECKSUM FINGERPRINT PUBLIC PUBLISHABLE SITE ADDRESS BRANCH REF PATH DIR HOME", word)
	})
}

// namesAddress reports whether a name is that of a proxy's or a registry's address. A numbered key of git's settings
// may hold such an address too.
func namesAddress(words []string) bool {
	return strings.Join(words, "_") == "GIT_CONFIG_KEY" || slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix(word, "PROXY") || isIn("REGISTRY REGISTRIES INDEX MIRROR REPOSITORY REPOSITORIES REPO LINKS CHANNEL CHANNELS GOSUMDB", word)
	})
}

// NamesProxy reports whether a variable is one like HTTPS_PROXY or npm_config_proxy.
func NamesProxy(name string) bool { return lastOf(wordsOf(name)) == "PROXY" }

// namesOptions reports whether a name is that of a list of options, such as MAVEN_OPTS.
func namesOptions(words []string) bool { return isIn("OPTS OPTIONS ARGS FLAGS", lastOf(words)) }
