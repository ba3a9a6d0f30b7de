package forgetest

import (
	"cmp"
	"net/http"
	"strings"
)

// appLogin is the account of an app's token.
const appLogin = "github-actions[bot]"

// SetPermission gives an account the role "admin", "maintain", "write", "triage", "read" or "none". Login starts
// with "write", and all others with "none".
func (s *Server) SetPermission(login, level string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[login] = level
}

// self is the token's account.
func (s *Server) self() string {
	if s.settings.App {
		return appLogin
	}
	return Login
}

func (s *Server) getPermission(r *http.Request) reply {
	login := r.PathValue("username")
	role := cmp.Or(s.roles[login], "none")
	permission := cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role)
	account := user(login)
	account["role_name"] = role
	return ok(object{"permission": permission, "role_name": role, "user": account})
}

func user(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") {
		kind = "Bot"
	}
	return resource(1, object{"login": login, "type": kind, "site_admin": false, "gravatar_id": ""},
		"avatar html followers following gists starred subscriptions organizations repos events received_events")
}
