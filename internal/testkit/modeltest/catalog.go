package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// serveCatalog answers the routes that describe models, and refuses any other.
func (s *Server) serveCatalog(w http.ResponseWriter, r *http.Request) {
	if limits := s.opts.statedLimits(r.URL.Path); limits != nil && r.Method == http.MethodGet {
		writeJSON(w, http.StatusOK, limits)
		return
	}
	_, name := cutLast(r.URL.Path, "/api/")
	switch r.Method + " " + name {
	case "POST show":
		s.serveShow(w, r)
	case "GET tags":
		writeJSON(w, http.StatusOK, object{"models": s.pulledModels()})
	case "GET ps":
		writeJSON(w, http.StatusOK, object{"models": s.loadedModels()})
	default:
		s.refuseRoute(w, r)
	}
}

// refuseRoute answers 404. Only a POST counts as a refusal, since clients probe freely with GET and HEAD.
func (s *Server) refuseRoute(w http.ResponseWriter, r *http.Request) {
	message := fmt.Sprintf("modeltest has no route for %s %s", r.Method, r.URL.Path)
	if r.Method == http.MethodPost {
		s.mu.Lock()
		s.refusals = append(s.refusals, Refusal{Status: http.StatusNotFound, Message: message})
		s.mu.Unlock()
	}
	writeJSON(w, http.StatusNotFound, object{"error": object{"type": "not_found_error", "message": message}})
}

func (s *Server) serveShow(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(io.LimitReader(r.Body, maxBody)) // A body that broke off names no model.
	body := parse(data)
	model := cmp.Or(body.str("model"), body.str("name"))
	switch {
	case model == "":
		writeJSON(w, http.StatusBadRequest, object{"error": "model is required"})
	case !s.opts.hasPulled(model):
		writeJSON(w, http.StatusNotFound, object{"error": fmt.Sprintf("model '%s' not found", model)})
	default:
		family, _, _ := strings.Cut(model, ":")
		writeJSON(w, http.StatusOK, object{
			"capabilities": s.opts.Capabilities,
			"details":      object{"format": "gguf", "family": family},
			"model_info":   object{"general.architecture": family, family + ".context_length": cmp.Or(s.opts.Window, ollamaModelWindow)},
		})
	}
}

// pulledModels lists Options.Pulled, or one model to choose where every name is accepted.
func (s *Server) pulledModels() []object {
	models := []object{}
	names := s.opts.Pulled
	if names == nil {
		names = []string{"qwen3-coder"}
	}
	for _, name := range names {
		models = append(models, object{"name": taggedName(name), "model": taggedName(name)})
	}
	return models
}

func (s *Server) loadedModels() []object {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded.name == "" {
		return []object{}
	}
	return []object{{"name": s.loaded.name, "model": s.loaded.name, "context_length": s.loaded.window}}
}
