package secret

import (
	"slices"
	"strings"
	"testing"
)

// The made-up tokens are joined here, so that no scanner takes this file for a leak.
const (
	jumble  = "MadeUp0123456789abcdefghijKLMNOPQRST"
	github  = "ghp" + "_" + jumble
	stripe  = "sk_live" + "_MADEUP1234567890abcd"
	keyLine = "MADEUPMIIEvQIBADANBgkqhkiG9w0BAQEFAASC/BKcw+ggSj"
	header  = "-----BEGIN RSA PRIVATE" + " KEY-----"
	footer  = "-----END RSA PRIVATE" + " KEY-----"
)

func TestTokensAreFoundInAnyText(t *testing.T) {
	for text, want := range map[string][]string{
		"export GITHUB_TOKEN=" + github + "\n":                                      {github},
		"https://u:" + github + "@example.com":                                      {github},
		`{"a":"one\n` + stripe + `"}`:                                               {stripe},
		"-" + stripe + ".":                                                          {stripe},
		"AKIA" + "MADEUP2345MADEUP":                                                 {"AKIA" + "MADEUP2345MADEUP"},
		header + "\r\n" + keyLine + "\r\n" + footer + "\n" + jumble:                 {keyLine},
		`"key":"` + header + `\n` + keyLine + `\n` + footer + `\n"`:                 {keyLine},
		"+" + header + "\n+Proc-Type: 4\n+DEK-Info: x\n+\n+" + keyLine:              {keyLine},
		"a/key:1:" + header + "\na/key:2:" + keyLine:                                {keyLine},
		"-----BEGIN CERTIFICATE-----\n" + keyLine:                                   nil,
		`if s == "` + header + `" {` + "\nparsePrivateKeyOfTheGivenHeaderAndBody()": nil,
		"ghp_" + strings.Repeat("x", 36):                                            nil,
		"AKIAIOSFODNN7EXAMPLE":                                                      nil,
		"npm_config_registry_of_the_Project2 hf_hub_download_Something_2":           nil,
		"task-" + jumble + " sk_live_key_from_the_environment":                      nil,
	} {
		if got := Tokens(text); !slices.Equal(got, want) {
			t.Errorf("Tokens(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add(github + `\n` + header + "\n" + keyLine + `\`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, token := range Tokens(text) {
			hasMark := slices.ContainsFunc(TokenMarks(), func(mark string) bool { return strings.Contains(text, mark) })
			if !hasMark || len(token) < shortestToken || !strings.Contains(text, token) {
				t.Errorf("Tokens(%q) has %q", text, token)
			}
		}
	})
}

func TestAnAddressWhoseUserIsItsKeyIsSecret(t *testing.T) {
	for entry, want := range map[string]bool{
		"SENTRY_DSN=https://MADEUP99@o1.example.com/1":   true,
		"ERRORS=https://madeup99@example.com/errors/42":  true,
		"UPTRACE_DSN=https://madeup@example.com?grpc=1":  true,
		"DATABASE_DSN=postgres://app@localhost/1":        false,
		"UPSTREAM=https://ann@git.example.test/shop.git": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); InVariable(name, value) != want {
			t.Errorf("%s looks secret: %t", entry, !want)
		}
	}
}
