package server

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/journal/traceparent"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/price"
)

const maxKeyLength = 255

// choices are the only settings that a request may choose.
type choices struct {
	Blueprint  string   `json:"blueprint"`
	Model      string   `json:"model"`
	MaxCostUSD *float64 `json:"max_cost_usd"`
}

// blueprintOf returns the offered blueprint that a request names, or the first if it names none.
func (s *Server) blueprintOf(c choices) (*blueprint.Blueprint, error) {
	wanted := strings.TrimSpace(c.Blueprint)
	var names []string
	for _, b := range s.Blueprints {
		names = append(names, b.Name)
		if wanted == "" || strings.EqualFold(b.Name, wanted) {
			return b, nil
		}
	}
	return nil, badField("blueprint", "the blueprint %.100q is not on offer; these are: %s. The operator can add others with --offer", c.Blueprint, strings.Join(names, ", "))
}

// optionsOf returns the options of a request's work: the server's, with flags and the request's choices laid over them.
func (s *Server) optionsOf(r *http.Request, c choices, flags map[string]string) (run.Options, error) {
	if err := s.addModelFlag(flags, c.Model); err != nil {
		return run.Options{}, err
	}
	if err := addBudgetFlag(flags, c.MaxCostUSD, s.Settings.MaxCost); err != nil {
		return run.Options{}, err
	}
	options, err := s.Host.Options(host.Scope{Overrides: flags})
	options.Traceparent = traceparent.Valid(r.Header.Get("Traceparent"))
	return options, err
}

// addModelFlag adds a request's model, if it names one, to flags. Beside a coding CLI, a model may go by that CLI's own name for it.
func (s *Server) addModelFlag(flags map[string]string, model string) error {
	if model = strings.TrimSpace(model); model == "" {
		return nil
	}
	flags["model"] = model
	if _, err := s.Settings.With(map[string]string{"model": model}); err != nil && s.Settings.Agent == "" {
		return badField("model", "%v", errors.Unwrap(err))
	}
	return nil
}

// addBudgetFlag adds a request's budget, if it has one, to flags.
func addBudgetFlag(flags map[string]string, usd *float64, most float64) error {
	if usd == nil {
		return nil
	}
	flags["max_cost"] = strconv.FormatFloat(*usd, 'f', -1, 64)
	return checkBudget(*usd, most)
}

func checkBudget(usd, most float64) error {
	if usd <= 0 || usd > most {
		return badField("max_cost_usd", "the budget must be above $0, and this server allows at most %s", price.Format(most))
	}
	return nil
}

func idempotencyKey(r *http.Request) string {
	return strings.Trim(r.Header.Get("Idempotency-Key"), `"`)
}

// startRunOnce is createOnce for a run: it has start open the run, and then dispatches that.
func (s *Server) startRunOnce(r *http.Request, body any, start func() (*run.Run, error)) (id string, err error) {
	return s.createOnce(r, body, func(row store.Served) (string, error) {
		opened, err := start()
		if err != nil {
			return "", s.openError(err)
		}
		return opened.ID(), s.dispatcher.dispatchRun(opened, row)
	})
}

// createOnce makes a run or a loop, unless an earlier request with the same Idempotency-Key has. It returns the id.
func (s *Server) createOnce(r *http.Request, body any, create func(row store.Served) (string, error)) (string, error) {
	canonical, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(append(canonical, r.URL.Path...))
	row := store.Served{Server: s.name(), Key: idempotencyKey(r), Digest: fmt.Sprintf("%x", digest)}
	if len(row.Key) > maxKeyLength || strings.ContainsFunc(row.Key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return "", badRequest("an Idempotency-Key is at most %d printable ASCII characters; a UUID will do", maxKeyLength)
	}
	if row.Key != "" {
		defer s.keyLocks.Lock(row.Key)()
		earlier, err := s.store.ByKey(row.Server, row.Key)
		switch {
		case err != nil, earlier.Digest == row.Digest:
			return earlier.Run, err
		case earlier.Run != "":
			return "", refuse(http.StatusUnprocessableEntity, "key_reused", "that Idempotency-Key made %s, from another request; give each request a key of its own", earlier.Run)
		}
	}
	select {
	case s.creating <- struct{}{}:
		defer func() { <-s.creating }()
	case <-r.Context().Done():
		return "", errDraining
	}
	if err := s.dispatcher.checkQueue(); err != nil {
		return "", err
	}
	return create(row)
}
