package forge

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// accessAge is how long a person's access is remembered, and so how late its withdrawal may be noticed.
const accessAge = time.Minute

// isWriter reports whether a person has write access. A comment's author_association would not do: it calls
// readers "member" and "collaborator" too.
func (c *Client) isWriter(ctx context.Context, login string) (bool, error) {
	if login == "" || strings.HasSuffix(login, "[bot]") {
		return false, nil
	}
	return c.writers.load(strings.ToLower(login), accessAge, func() (writes bool, err error) {
		err = c.do(ctx, "read the access of "+login, func() error {
			level, _, err := c.sdk().Repositories.GetPermissionLevel(ctx, c.repo.Owner, c.repo.Name, login)
			if status(err) == http.StatusNotFound {
				return nil
			}
			// A maintainer is shown as "write", and a triager as "read".
			writes = level.GetPermission() == "admin" || level.GetPermission() == "write"
			return err
		})
		return writes, err
	})
}

// isWriterAccount is isWriter for an account that may be a bot's whose login does not say so.
func (c *Client) isWriterAccount(ctx context.Context, account *github.User) (bool, error) {
	if account.GetType() == "Bot" {
		return false, nil
	}
	return c.isWriter(ctx, account.GetLogin())
}

// isSelf reports whether the account is the token's.
func (c *Client) isSelf(ctx context.Context, account *github.User) (bool, error) {
	self, err := c.self.load(struct{}{}, forever, func() (string, error) {
		// REST's /user is refused to an app's token, such as a workflow's.
		var data struct{ Viewer struct{ Login string } }
		err := c.do(ctx, "find the token's account", func() error {
			return c.graphQL(ctx, `query Viewer { viewer { login } }`, variables{}, &data)
		})
		return data.Viewer.Login, err
	})
	return err == nil && strings.EqualFold(self, account.GetLogin()), err
}
