package site

import (
	"context"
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
	// The Masker hides the providers' keys, the MCP servers' credentials and the env file's values.
	secret.Masker
}

// NewGuard finds the sandbox, and keeps the providers' keys, and any more secrets, from whatever runs in it.
// It returns sandbox.ErrUnavailable on a system that has none, unless the settings turn it off.
func NewGuard(ctx context.Context, m Machine, settings config.Settings, providers *provider.Set, more ...string) (Guard, error) {
	more = slices.Concat(more, settings.MCPSecrets(proc.Getenv(m.Environ)))
	names := slices.Concat(providers.SecretNames(), m.ownSecretNames())
	values := slices.Concat(providers.Secrets(), more)
	proc.HideOwnEnvironment(names, more...)
	confiner, err := sandbox.Plan(ctx, sandbox.Options{
		Settings:   settings.Sandbox,
		Environ:    proc.CommandEnv(m.Environ, names, values),
		Paths:      m.Paths,
		Toolchains: ecosystem.Toolchains(),
	})
	if err != nil {
		return Guard{}, err
	}
	return Guard{confiner, secret.NewMasker(values...).With(confiner.Secrets()...)}, nil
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
