// Package pack turns an application into a package: for each role a shard, which holds every file that its blueprint
// reaches, and a manifest, which cuts the shard into ConfigMaps and gives its checksum.
//
// Collect reads an application and Write puts its package in a folder. Open checks a shard where a role starts.
package pack

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// The files of a package, and where a pod finds its shard.
const (
	DeploymentFile = "deployment-manifest.yaml"
	MountPath      = "/profiles"
	manifestsDir   = "manifests"
	schemaVersion  = 1
)

// Roles lists the roles of an application, sorted.
func Roles() []string { return []string{"critic", "executor", "planner"} }

// Package is an application's files, in memory.
type Package struct {
	app    *application
	shards []*shard
}

// Collect reads the application file and each role's closure. Its error lists every refusal.
func Collect(ctx context.Context, applicationFile string) (*Package, error) {
	report := new(tomldoc.Report)
	app, err := readApplication(report, applicationFile)
	if err != nil {
		return nil, err
	}
	if err := refusals(report); err != nil {
		return nil, err
	}
	p := &Package{app: app}
	for _, role := range Roles() {
		p.shards = append(p.shards, collect(ctx, report, app, role))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := refusals(report); err != nil {
		return nil, err
	}
	return p, nil
}

func refusals(report *tomldoc.Report) error {
	var lines []string
	for _, f := range report.Findings() {
		lines = append(lines, f.String())
	}
	return refusal(lines)
}

func refusal(lines []string) error {
	const most = 50
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return Refusal(lines)
}

// Refusal is the error that lists what is wrong with an application.
type Refusal []string

func (r Refusal) Error() string {
	return "the application cannot be packaged, and nothing was written:\n  " + strings.Join(r, "\n  ")
}
