package forgetest

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

// webURL is where the repository would be on the web. Nothing is served there.
const webURL = "https://github.com/" + Owner + "/" + Name

// unusedURL fills the addresses that GitHub's description requires and no client of this server follows.
const unusedURL = "https://github.invalid/unused"

// moment is a time on the server's clock, which goes on by a second with each thing that happens.
type moment int

func (m moment) String() string {
	return time.Date(2026, 1, 1, 0, 0, int(m), 0, time.UTC).Format(time.RFC3339)
}

// tick moves the clock on. Its moments also serve as IDs.
func (s *Server) tick() moment {
	s.clock++
	return s.clock
}

// resource adds to fields what every resource has, and an address NAME_url for each of the names in addresses.
func resource(id int, fields object, addresses string) object {
	all := object{"id": id, "node_id": fmt.Sprint("node", id), "url": unusedURL}
	for name := range strings.FieldsSeq(addresses) {
		all[name+"_url"] = unusedURL
	}
	maps.Copy(all, fields)
	return all
}

// dated adds the times of creation and of the last change.
func dated(at moment, fields object) object {
	fields["created_at"] = at.String()
	fields["updated_at"] = at.String()
	return fields
}

// with sets each of the named fields to value.
func with(fields object, value any, names string) object {
	for name := range strings.FieldsSeq(names) {
		fields[name] = value
	}
	return fields
}

func links(names string) object { return with(object{}, object{"href": unusedURL}, names) }

func repository(id int, owner string) object {
	repo := resource(id, dated(0, object{
		"name": Name, "full_name": owner + "/" + Name, "owner": user(owner), "private": true, "default_branch": "main", "pushed_at": moment(0).String(),
	}), "archive assignees blobs branches clone collaborators comments commits compare contents contributors deployments downloads events "+
		"forks git git_commits git_refs git_tags hooks html issue_comment issue_events issues keys labels languages merges milestones "+
		"notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees")
	with(repo, nil, "description homepage language license mirror_url")
	with(repo, false, "archived disabled fork has_discussions has_downloads has_pages has_projects has_wiki")
	with(repo, 0, "forks forks_count network_count open_issues open_issues_count size stargazers_count subscribers_count watchers watchers_count")
	return with(repo, true, "has_issues")
}

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
