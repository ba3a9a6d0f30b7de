package stored

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// WithoutSecrets returns the change for a page that may be passed on. It lacks the files in which the run's proof found
// a secret. As a run may end before any proof, it also masks tokens, and the secrets that the checkout and environ now have.
func (c Change) WithoutSecrets(ctx context.Context, receipt event.Receipt, stateDir string, environ []string) Change {
	if c.Diff == "" {
		return c
	}
	values := slices.Concat(secret.Tokens(c.Diff), secret.Distinctive(environ), secretsOfCheckout(ctx, receipt.Dir, stateDir))
	const header = "\ndiff --git "
	diffs := strings.Split("\n"+c.Diff, header)
	for i, diff := range diffs {
		if title, _, _ := strings.Cut(diff, "\n"); receipt.Proof != nil && holdsSecret(receipt.Proof, title) {
			diffs[i] = title + "\n[Not shown: this file holds a secret.]\n"
		}
	}
	c.Diff = secret.NewMasker(values...).Mask(strings.TrimPrefix(strings.Join(diffs, header), "\n"))
	return c
}

func holdsSecret(proof *event.Proof, diffTitle string) bool {
	return slices.ContainsFunc(proof.Findings, func(f event.Finding) bool {
		return f.Kind == event.SecretCopied && strings.HasSuffix(diffTitle, " b/"+f.File)
	})
}

// secretsOfCheckout returns nothing for a folder that is gone.
func secretsOfCheckout(ctx context.Context, dir, stateDir string) (values []string) {
	files, err := workspace.Open(ctx, dir, stateDir)
	if err != nil {
		return nil
	}
	defer files.Close()
	if origin := worktree.OriginOf(files.Root); origin != files.Root {
		return secretsOfCheckout(ctx, origin, stateDir)
	}
	for _, file := range append(files.IgnoredSecretFiles(ctx), files.UntrackedEnvFiles(ctx)...) {
		values = append(values, sandbox.SecretsOfFile(file)()...)
	}
	return values
}
