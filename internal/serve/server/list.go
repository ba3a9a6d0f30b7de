package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
)

const (
	defaultPageSize, maxPageSize = 50, 500
	// maxSearched is how many runs one request looks through for those that match. Its Link header leads on from there.
	maxSearched = 2000
)

var statuses = []event.Status{event.Running, event.Waiting, event.Interrupted, event.Stopped, event.Failed, event.Succeeded}

func (s *Server) listRuns(w http.ResponseWriter, r *http.Request) error {
	words := strings.Fields(strings.ToLower(r.URL.Query().Get("q")))
	status := event.Status(r.URL.Query().Get("status"))
	if status != "" && !slices.Contains(statuses, status) {
		return badField("status", "the status must be one of %v", statuses)
	}
	return list(s, w, r, false, func(id string) (shownRun, bool, error) {
		receipt, err := s.receipt(id)
		hasStatus := status == "" || receipt.Status == status
		if err != nil || !hasStatus || !mentions(receipt, words) {
			return shownRun{}, false, err
		}
		return shownRun{receipt, displayOf(receipt)}, true, nil
	})
}

// mentions reports whether each of the words, which are in lower case, is in the run's id, its loop's, its task or the name of a file that it changed.
func mentions(r event.Receipt, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(r.Run + "\n" + r.Loop + "\n" + r.Task + "\n" + strings.Join(r.Files, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (s *Server) listLoops(w http.ResponseWriter, r *http.Request) error {
	return list(s, w, r, true, func(id string) (shownLoop, bool, error) {
		shown, err := s.shownLoop(id)
		return shown, err == nil, err
	})
}

// list answers with one page of the runs or loops that read keeps, newest first. It leaves out any that is damaged or has just been removed.
func list[T any](s *Server, w http.ResponseWriter, r *http.Request, loops bool, read func(id string) (item T, keep bool, err error)) error {
	given := r.URL.Query()
	query, err := s.queryOf(given)
	if err != nil {
		return err
	}
	pageSize := query.Limit
	query.Loops = loops
	if given.Get("q")+given.Get("status") != "" {
		query.Limit = maxSearched
	}
	ids, err := s.store.List(query)
	if err != nil {
		return err
	}
	page := []T{}
	for i, id := range ids {
		item, keep, err := read(id)
		if keep {
			page = append(page, item)
		} else if err != nil && !errors.Is(err, store.ErrMissing) {
			s.Log.Print(err)
		}
		if len(page) == pageSize || i+1 == query.Limit {
			given.Set("limit", strconv.Itoa(pageSize))
			given.Del("before")
			w.Header().Set("Link", fmt.Sprintf(`<%s?%s&before=%s>; rel="next"`, r.URL.Path, given.Encode(), id))
			break
		}
	}
	return reply(w, http.StatusOK, page)
}

func (s *Server) queryOf(given url.Values) (query store.Query, err error) {
	query = store.Query{Dir: s.Dir, Before: given.Get("before")}
	query.Limit, err = strconv.Atoi(cmp.Or(given.Get("limit"), strconv.Itoa(defaultPageSize)))
	if err != nil || query.Limit < 1 || query.Limit > maxPageSize {
		return query, badField("limit", "limit must be a number from 1 to %d", maxPageSize)
	}
	if known, err := s.has(query.Before); err == nil && !known && given.Has("before") {
		return query, badField("before", "before must be an id from an earlier page; follow the Link header")
	}
	for name, into := range map[string]*time.Time{"since": &query.Since, "until": &query.Until} {
		if text := given.Get(name); text != "" && into.UnmarshalText([]byte(text)) != nil {
			return query, badField(name, "%s must be a time such as 2027-01-31T00:00:00Z", name)
		}
	}
	return query, nil
}
