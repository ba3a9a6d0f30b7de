package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/lab/pack"
	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/serve/server"
	"github.com/tenon/tenon/internal/tool"
)

// configureRole sets a server up as the planner, the executor or the critic, if it has a role, and chooses the blueprints that it offers.
func (a *app) configureRole(c *server.Config) (err error) {
	given := c.Settings.Serve.Role
	token := strings.TrimSpace(a.getenv("TENON_TOKEN"))
	name, shard, err := a.openShard(given)
	if err != nil {
		return err
	}
	if err := checkRole(name, token, c.Settings); err != nil {
		return err
	}
	if name != "" && c.Host.Runtime.Store.Shared != nil {
		return errors.New("each role keeps a journal of its own, so --role does not go with --store; use one or the other")
	}
	c.Host.Runtime.Team = role.Team{Role: name}
	if c.Host.Runtime.Team.Peers, err = a.peers(c.Settings.Serve, token); err != nil {
		return err
	}
	if role.TakesJobs(name) {
		return a.chooseJobBlueprint(c, shard)
	}
	c.Host.Runtime.Team.Planner = shard
	plans := func(s *blueprint.Stage) bool { return s.Grants(tool.Plan) }
	if shard != nil && !slices.ContainsFunc(shard.Stages, plans) {
		return fmt.Errorf("the planner's blueprint %s has no stage with the plan tool; give it one", shard.Name)
	}
	c.Blueprints, err = a.offeredBlueprints(c.Settings)
	if given.ExecutorURL != "" {
		// The coder blueprint has many working stages, and each would become a whole job for the executor.
		c.Blueprints = slices.DeleteFunc(c.Blueprints, func(b *blueprint.Blueprint) bool { return b.Name == "coder" })
	}
	return err
}

func (a *app) peers(s config.Serve, token string) (map[string]*role.Peer, error) {
	peers := map[string]*role.Peer{}
	for name, url := range map[string]string{role.Executor: s.Role.ExecutorURL, role.Critic: s.Role.CriticURL} {
		if url == "" {
			continue
		}
		roots, err := wire.Roots(a.getenv("SSL_CERT_FILE"))
		if err != nil {
			return nil, err
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		transport.MaxIdleConnsPerHost = s.MaxRuns
		peers[name] = role.NewPeer(name, url, token, transport)
	}
	return peers, nil
}

// openShard returns the role, which a manifest may give, and the manifest's blueprint or nil.
func (a *app) openShard(given config.Role) (name string, b *blueprint.Blueprint, err error) {
	if given.Manifest == "" {
		return given.Name, nil, nil
	}
	name, file, err := pack.Open(given.Manifest, given.Profiles)
	if err != nil {
		return "", nil, err
	}
	if given.Name != "" && given.Name != name {
		return "", nil, fmt.Errorf("%s is the manifest of the %s, and --role is %s; give each role its own", given.Manifest, name, given.Name)
	}
	b, err = a.loadBlueprint(file)
	return name, b, err
}

func checkRole(name, token string, s config.Settings) error {
	given := s.Serve.Role
	choseBlueprint := s.Blueprint != "default"
	hasPeers := given.ExecutorURL != "" || given.CriticURL != ""
	switch {
	case given.Profiles != "" && given.Manifest == "":
		return errors.New("--profiles is the folder of a manifest's shard; pass --manifest too")
	case hasPeers && name != role.Planner:
		return errors.New("--executor-url and --critic-url are a planner's; pass --role planner, or leave them out")
	case name != "" && token == "":
		return errors.New("a role needs TENON_TOKEN; set it to the same secret for all three")
	case given.ExecutorURL != "" && (choseBlueprint || len(s.Serve.Offer) > 0):
		return errors.New("the executor's blueprint says how work is done, so its planner takes no --blueprint or --offer; give the blueprint to the executor")
	case role.TakesJobs(name) && len(s.Serve.Offer) > 0:
		return fmt.Errorf("a job chooses no blueprint, so the %s takes no --offer", name)
	case role.TakesJobs(name) && choseBlueprint && given.Manifest != "":
		return fmt.Errorf("--manifest and --blueprint both name the %s's blueprint; give one", name)
	}
	return nil
}

// chooseJobBlueprint chooses the one blueprint of an executor or a critic, and checks that it
// suits the role. If the manifest gave none, b is nil.
func (a *app) chooseJobBlueprint(c *server.Config, b *blueprint.Blueprint) (err error) {
	name := c.Settings.Blueprint
	isCritic := c.Host.Runtime.Team.Role == role.Critic
	if isCritic && name == "default" {
		name = "critic"
	}
	if b == nil {
		if b, err = a.loadBlueprint(name); err != nil {
			return err
		}
	}
	c.Blueprints = []*blueprint.Blueprint{b}
	changesFiles := slices.ContainsFunc(b.Stages, (*blueprint.Stage).Works)
	reviews := slices.ContainsFunc(b.Stages, (*blueprint.Stage).Reviews)
	switch {
	case isCritic && (changesFiles || !b.Stage(b.Entry).Fresh || !reviews):
		return fmt.Errorf(`the critic's blueprint %s must give a verdict and change no file; begin from extends = "critic"`, b.Name)
	case !isCritic && !changesFiles:
		return fmt.Errorf("the executor's blueprint %s has no stage that can change a file", b.Name)
	}
	return nil
}
