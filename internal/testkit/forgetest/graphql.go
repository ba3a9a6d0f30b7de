package forgetest

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// arguments are the variables of all operations.
type arguments struct {
	Owner, Name, Branch, After, ID, Head string
	Number                               int
}

var operationName = regexp.MustCompile(`^(?:query|mutation) (\w+)`)

// graphQL answers package forge's operations by name. The check against the schema shows whether an answer has
// just the fields that were asked for.
func (s *Server) graphQL(r *http.Request) reply {
	var in struct {
		Query     string
		Variables arguments
	}
	if !decode(r, &in) {
		return badJSON()
	}
	name := operationName.FindStringSubmatch(in.Query)
	if name == nil {
		return graphFailure("", "", "The operation has no name")
	}
	args := in.Variables
	it := s.item(args.Number)
	switch {
	case name[1] == "Viewer":
		return ok(object{"data": object{"viewer": object{"login": s.self()}}})
	case name[1] == "Enqueue":
		return s.enqueue(args)
	case args.Owner != Owner || args.Name != Name:
		return graphFailure("repository", "NOT_FOUND", "Could not resolve to a Repository")
	case name[1] == "MergeSettings":
		return inRepository(s.mergeSettings(args.Branch))
	case it == nil:
		return graphFailure("repository", "NOT_FOUND", "Could not resolve to an issue or pull request")
	case name[1] == "IssueEdits":
		return inRepository(object{"issue": it.edits()})
	case name[1] == "ReviewThreads":
		return inRepository(object{"pullRequest": s.threads(it, args.After)})
	case name[1] == "QueueState":
		s.sync()
		return inRepository(object{"pullRequest": it.queueState()})
	}
	return graphFailure("", "", "forgetest does not know the operation "+name[1])
}

func inRepository(fields object) reply { return ok(object{"data": object{"repository": fields}}) }

func graphFailure(field, kind, message string) reply {
	if field == "" {
		return ok(object{"errors": []object{{"message": message}}})
	}
	return ok(object{"data": object{field: nil}, "errors": []object{{"type": kind, "path": []string{field}, "message": message}}})
}

func (it *item) edits() object {
	nodes := []object{}
	for _, c := range slices.Backward(it.history) {
		if c.kind == "edited" {
			nodes = append(nodes, object{"editedAt": c.at.String(), "editor": object{"login": strings.TrimSuffix(c.login, "[bot]")}})
		}
	}
	return object{"userContentEdits": object{"nodes": nodes}}
}

func (s *Server) threads(it *item, after string) object {
	nodes := []object{}
	for _, c := range s.comments {
		if c.Number == it.Number && c.Path != "" && c.InReplyTo == 0 {
			first := []object{{"fullDatabaseId": strconv.Itoa(c.ID)}}
			nodes = append(nodes, object{"isResolved": s.resolved[c.ID], "comments": object{"nodes": first}})
		}
	}
	start, _ := strconv.Atoi(after)
	end := min(start+pageSize, len(nodes))
	return object{"reviewThreads": object{
		"nodes": nodes[min(start, end):end], "pageInfo": object{"hasNextPage": end < len(nodes), "endCursor": strconv.Itoa(end)},
	}}
}
