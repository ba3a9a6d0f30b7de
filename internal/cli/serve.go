package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/serve/server"
	"github.com/tenon/tenon/price"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve this repository's runs and loops over HTTP, with a web page",
		Long: "Serve this repository's runs and loops over HTTP, with a web page.\n\n" +
			"Every request needs the token in TENON_TOKEN; with none set, one is made and printed in the page's link.\n" +
			"The flags of run and loop hold for all the work that is started here, each run in a worktree of its own.",
		Example: "  tenon serve\n  TENON_TOKEN=... tenon serve --addr :8366 --tls-cert cert.pem --tls-key key.pem --max-cost 2",
		Args:    argumentCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	groupFlags(cmd, config.ServeGroup)
	groupFlags(cmd, config.ClusterGroup, config.StoreKey)
	settingFlags(cmd, "worktree")
	groupFlags(cmd, config.LoopGroup, "release")
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	c, err := a.serverConfig(ctx)
	if err != nil {
		return err
	}
	if c.Settings.Cluster.Temporal != "" {
		client, err := a.joinCluster(ctx, c.Settings)
		if err != nil {
			return err
		}
		defer client.Close()
		c.Cluster = client
	}
	given := strings.TrimSpace(a.getenv("TENON_TOKEN"))
	c.Token = cmp.Or(given, rand.Text())
	c.WebhookSecret = strings.TrimSpace(a.getenv("TENON_WEBHOOK_SECRET"))
	s, err := server.New(c)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Settings.Serve.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	if err := a.printServerLink(c, listener.Addr().(*net.TCPAddr), given == ""); err != nil {
		return errors.Join(err, listener.Close())
	}
	if err := s.Serve(ctx, listener); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

func (a *app) serverConfig(ctx context.Context) (c server.Config, err error) {
	c = server.Config{Host: a.host, Log: log.New(plainWriter{a}, "tenon: ", 0)}
	if c.Settings, c.Dir, err = a.host.FolderSettings(); err != nil {
		return c, err
	}
	if err := a.host.Open(); err != nil {
		return c, err
	}
	if _, err := worktree.OpenRepository(ctx, c.Dir, a.host.Runtime.StateDir()); err != nil {
		return c, err
	}
	if err := a.configureRole(&c); err != nil {
		return c, err
	}
	// A server that cannot start a run, as with no model, starts all the same. Its page can still show earlier runs.
	options := host.NewOptions(c.Settings, a.getenv)
	options.Parks = true
	if err := run.Check(ctx, a.host.Runtime, c.Blueprints[0], options); err != nil {
		c.CannotRun = true
		a.tell("tenon: warning: no run can start yet: %v", err)
	}
	c.TLS, err = loadCertificate(c.Settings.Serve)
	return c, err
}

// offeredBlueprints loads the blueprints that a client may choose from, the usual one first. The other built-in ones are
// offered only beside the default, since an operator's own may be stricter than they are.
func (a *app) offeredBlueprints(settings config.Settings) (offered []*blueprint.Blueprint, err error) {
	names := append([]string{settings.Blueprint}, settings.Serve.Offer...)
	if settings.Blueprint == "default" {
		names = append(names, "coder", askBlueprint)
	}
	for _, name := range names {
		b, err := a.loadBlueprint(name)
		if err != nil {
			return nil, err
		}
		nameTaken := slices.ContainsFunc(offered, func(other *blueprint.Blueprint) bool { return strings.EqualFold(other.Name, b.Name) })
		if !nameTaken {
			offered = append(offered, b)
		} else if !slices.Contains(blueprint.Builtins(), name) {
			return nil, fmt.Errorf("%s is named %q, as another blueprint on offer is; give it a name of its own under [agent]", name, b.Name)
		}
	}
	return offered, nil
}

func loadCertificate(s config.Serve) (*tls.Config, error) {
	if s.TLSCert == "" && s.TLSKey == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key must name a certificate and its key, both in PEM: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// printServerLink prints the page's link. A token that was made here goes after the #, which a browser sends to nobody.
func (a *app) printServerLink(c server.Config, at *net.TCPAddr, madeToken bool) error {
	scheme := "https"
	address := at.IP.String()
	if at.IP.IsUnspecified() {
		address = "127.0.0.1"
	}
	if c.TLS == nil {
		scheme = "http"
		if !at.IP.IsLoopback() {
			a.tell("tenon: warning: %s is open to other machines with no TLS, so the token can be overheard; pass --tls-cert and --tls-key, or put a proxy in front", at)
		}
	}
	where := map[string]string{"url": scheme + "://" + net.JoinHostPort(address, strconv.Itoa(at.Port))}
	link := where["url"] + "/"
	if madeToken {
		where["token"] = c.Token
		link += "#token=" + c.Token
	}
	a.tell("Serving %s, up to %s at once. A run may spend %s, and a loop %s. Ctrl-C stops it.",
		c.Dir, prose.Count(c.Settings.Serve.MaxRuns, "run"), price.Format(c.Settings.MaxCost), price.Format(loop.Ceiling(c.Settings)))
	if a.json {
		return a.printJSON(where)
	}
	_, err := fmt.Fprintln(a.stdout, link)
	return err
}

// plainWriter passes a logger's lines to standard error, with their control characters escaped.
type plainWriter struct{ a *app }

func (w plainWriter) Write(line []byte) (int, error) {
	w.a.tell("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
