package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// Guard is what stands between the user's machine and a project's commands.
type Guard struct {
	Confiner *sandbox.Confiner
	// The Masker hides the providers' keys, the MCP servers' credentials, the secret variables and the env file's values.
	secret.Masker
	// keys are those that tenon itself uses.
	keys []string
}

// NewGuard finds the sandbox, and keeps the providers' keys, whatever looks secret, and any more secrets, from what runs in it.
// It returns sandbox.ErrUnavailable on a system that has none, unless the settings turn it off.
func NewGuard(ctx context.Context, m Machine, settings config.Settings, providers *provider.Set, more ...string) (Guard, error) {
	for _, name := range settings.Sandbox.AllowEnv {
		if slices.Contains(m.ownSecretNames(), name) {
			return Guard{}, fmt.Errorf("%s is a credential of tenon's own, which no command may have; take it out of --allow-env or allow_env", name)
		}
	}
	more = slices.Concat(more, settings.MCPSecrets(proc.Getenv(m.Environ)))
	names := slices.Concat(providers.SecretNames(), m.ownSecretNames())
	values := slices.Concat(providers.Secrets(), more)
	environ, removed := m.withoutKeys(names, values, settings.Sandbox.AllowEnv)
	confiner, err := sandbox.Plan(ctx, sandbox.Options{
		Settings:   settings.Sandbox,
		Environ:    environ,
		Removed:    removed,
		Paths:      m.Paths,
		Toolchains: ecosystem.Toolchains(),
	})
	if err != nil {
		return Guard{}, err
	}
	proc.HideOwnEnvironment(slices.Concat(names, confiner.WithheldNames()), more...)
	return Guard{confiner, secret.NewMasker(slices.Concat(values, confiner.Secrets(), confiner.WithheldSecrets())...), values}, nil
}

// Mask hides the Masker's secrets, and those of the files that a sandbox could not keep from being read.
func (g Guard) Mask(text string) string { return g.Confiner.Mask(g.Masker.Mask(text)) }

// withoutKeys returns the environment without the keys that tenon itself uses, which it knows by name and by value.
// Such a key stays only if allowed has its variable's full name; removed lists the names that would have that effect.
func (m Machine) withoutKeys(names, values, allowed []string) (environ, removed []string) {
	environ = proc.CommandEnv(m.Environ, names, values)
	for _, entry := range proc.CommandEnv(m.Environ, nil, nil) {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || slices.Contains(environ, entry) || m.holdsOwnSecret(value) {
			continue
		}
		rest, isLeft := secret.Remainder(name, value)
		isLeft = isLeft && !slices.ContainsFunc(values, func(key string) bool { return strings.Contains(rest, key) })
		// The sandbox needs a proxy's login for its gate, and takes it out of what commands get.
		if slices.Contains(allowed, name) || (isLeft && secret.NamesProxy(name)) {
			environ = append(environ, entry)
			continue
		}
		removed = append(removed, name)
		if isLeft {
			environ = append(environ, name+"="+rest)
		}
	}
	return environ, removed
}

// holdsOwnSecret reports whether a value has one of tenon's own credentials in it.
func (m Machine) holdsOwnSecret(value string) bool {
	return slices.ContainsFunc(m.ownSecretNames(), func(name string) bool {
		own := proc.Getenv(m.Environ)(name)
		return own != "" && strings.Contains(value, own)
	})
}

// ownSecretNames lists the variables with which a command could steer tenon, write its journal, or push past its review.
func (m Machine) ownSecretNames() []string {
	names := []string{"TENON_TOKEN", "TENON_WEBHOOK_SECRET", "TENON_STORE"}
	if m.Store == nil || m.Store.Shared == nil {
		return names
	}
	names = append(names, "PGPASSWORD", "PGSSLPASSWORD", "TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_CODEC_AUTH", "GITHUB_TOKEN", "GH_TOKEN")
	for _, entry := range m.Environ {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_GRPC_META_") {
			names = append(names, name)
		}
	}
	return names
}
