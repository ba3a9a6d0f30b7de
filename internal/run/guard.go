package run

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Guard is what stands between the user's machine and a project's commands.
type Guard struct {
	Confiner *sandbox.Confiner
	// Mask hides provider keys and the env file's values.
	Mask    func(string) string
	secrets Secrets
}

// ownSecrets names the variables with which a command could steer tenon, write its journal, or push past its review.
func (h Host) ownSecrets() []string {
	names := []string{"TENON_TOKEN", "TENON_WEBHOOK_SECRET", "TENON_STORE"}
	if h.Store != nil && h.Store.Shared != nil {
		names = append(names, "PGPASSWORD", "PGSSLPASSWORD", "TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_CODEC_AUTH", "GITHUB_TOKEN", "GH_TOKEN")
		for _, entry := range h.Environ {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_GRPC_META_") {
				names = append(names, name)
			}
		}
	}
	return names
}

// NewGuard finds the sandbox, and keeps the providers' keys, and any more secrets, from whatever runs in it.
func NewGuard(ctx context.Context, host Host, settings config.Settings, providers *provider.Set, more ...string) (Guard, error) {
	more = slices.Concat(more, settings.MCPSecrets(proc.Getenv(host.Environ)))
	names := slices.Concat(providers.SecretNames(), host.ownSecrets())
	secrets := append(providers.Secrets(), more...)
	proc.HideOwnEnvironment(names, more...)
	confiner, err := sandbox.Plan(ctx, sandbox.Options{
		Settings: settings.Sandbox, Environ: proc.CommandEnv(host.Environ, names, secrets), Paths: host.Paths, Toolchains: ecosystem.Toolchains(),
	})
	if err != nil {
		return Guard{}, err
	}
	secrets = append(secrets, confiner.Secrets()...)
	return Guard{confiner, Masker(secrets), secrets}, nil
}

// Masker replaces the longest secret first, so that one that holds another goes whole.
func Masker(secrets []string) func(string) string {
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return func(text string) string {
		for _, secret := range secrets {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
		return text
	}
}
