package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/journal/traceparent"
	"github.com/tenon/tenon/internal/run"
)

const maxKey = 255

// choices are all that a request may say of how its work is done.
type choices struct {
	Blueprint  string   `json:"blueprint"`
	Model      string   `json:"model"`
	MaxCostUSD *float64 `json:"max_cost_usd"`
}

func (s *Server) blueprintOf(c choices) (*blueprint.Blueprint, error) {
	var names []string
	for _, b := range s.Blueprints {
		names = append(names, b.Name)
		if strings.EqualFold(b.Name, cmp.Or(strings.TrimSpace(c.Blueprint), b.Name)) {
			return b, nil
		}
	}
	return nil, badRequest("the blueprint %.100q is not on offer; these are: %s. The operator can add others with --offer", c.Blueprint, strings.Join(names, ", "))
}

// optionsOf lets a request lower the budget, and never raise it.
func (s *Server) optionsOf(r *http.Request, c choices, flags map[string]string) (run.Options, error) {
	if c.Model != "" {
		flags["model"] = c.Model
	}
	if err := s.budgetFlag(c.MaxCostUSD, flags); err != nil {
		return run.Options{}, err
	}
	options, err := s.Host.Options(host.Scope{Overrides: flags})
	options.Traceparent = traceparent.Valid(r.Header.Get("Traceparent"))
	return options, err
}

func (s *Server) budgetFlag(usd *float64, flags map[string]string) error {
	if usd != nil && (*usd <= 0 || *usd > s.Settings.MaxCost) {
		return badRequest("max_cost_usd must be above 0, and at most the server's %g", s.Settings.MaxCost)
	} else if usd != nil {
		flags["max_cost"] = strconv.FormatFloat(*usd, 'f', -1, 64)
	}
	return nil
}

// once makes a run or a loop, unless an earlier request with the same Idempotency-Key has. It returns the id.
func (s *Server) once(r *http.Request, body any, create func(row store.Served) (string, error)) (string, error) {
	canonical, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	row := store.Served{Server: s.name(), Key: strings.Trim(r.Header.Get("Idempotency-Key"), `"`), Digest: fmt.Sprintf("%x", sha256.Sum256(append(canonical, r.URL.Path...)))}
	if len(row.Key) > maxKey || strings.ContainsFunc(row.Key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return "", badRequest("an Idempotency-Key is at most %d printable ASCII characters; a UUID will do", maxKey)
	}
	if row.Key != "" {
		defer s.keys.Lock(row.Key)()
		switch earlier, err := s.store.ByKey(row.Server, row.Key); {
		case err != nil, earlier.Digest == row.Digest:
			return earlier.Run, err
		case earlier.Run != "":
			return "", refuse(http.StatusUnprocessableEntity, "key_reused", "that Idempotency-Key made %s, from another request; give each request a key of its own", earlier.Run)
		}
	}
	select {
	case s.admitting <- struct{}{}:
		defer func() { <-s.admitting }()
	case <-r.Context().Done():
		return "", errDraining
	}
	if err := s.dispatcher.checkQueue(); err != nil {
		return "", err
	}
	return create(row)
}
