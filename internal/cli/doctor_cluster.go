package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// Docker's client waits long for an engine that hangs.
	clusterToolTimeout = 30 * time.Second
	leastDesktopCPUs   = 4
	leastDesktopGiB    = 6
	// The machine's kernel keeps a little of the memory that Docker Desktop is set to.
	desktopMemoryShare = 0.93
)

// clusterTool is a program that the kind demo needs.
type clusterTool struct {
	name, versionArgs string
	major, minor      int
	source            string
}

// checkCluster checks the versions of the programs that the kind demo needs, and Docker's engine. It contacts no cluster.
func checkCluster(ctx context.Context) (checks []diagnosis) {
	for _, tool := range []clusterTool{
		{"docker", "--version", 24, 0, "https://docs.docker.com/get-started/get-docker/"},
		{"kind", "version", 0, 32, "https://kind.sigs.k8s.io/docs/user/quick-start/"},
		{"helm", "version --short", 3, 17, "https://helm.sh/docs/intro/install/"},
		{"kubectl", "version --client", 1, 32, "https://kubernetes.io/docs/tasks/tools/"},
	} {
		found, err := tool.version(ctx)
		if err != nil {
			err = fmt.Errorf("%w; install %s %d.%d or later from %s", err, tool.name, tool.major, tool.minor, tool.source)
		}
		checks = append(checks, diagnose(tool.name, found, err))
		if tool.name == "docker" && err == nil {
			found, err = checkDockerEngine(ctx)
			checks = append(checks, diagnose("engine", found, err))
		}
	}
	return checks
}

func (t clusterTool) version(ctx context.Context) (string, error) {
	out, err := runClusterTool(ctx, t.name, strings.Fields(t.versionArgs)...)
	if err != nil {
		return "", err
	}
	found := regexp.MustCompile(`(\d{1,6})\.(\d{1,6})(\.\d+)?`).FindStringSubmatch(out)
	if found == nil {
		return "", fmt.Errorf("there is no version in %.100q", out)
	}
	major, _ := strconv.Atoi(found[1])
	minor, _ := strconv.Atoi(found[2])
	if isOlder(major, minor, t.major, t.minor) {
		return "", fmt.Errorf("%s is too old", found[0])
	}
	return found[0], nil
}

func checkDockerEngine(ctx context.Context) (string, error) {
	out, err := runClusterTool(ctx, "docker", "info", "--format", "{{.NCPU}} {{.MemTotal}} {{.OperatingSystem}}")
	var cpus int
	var memory float64
	// Some clients print zeros, and succeed, when they reach no engine.
	_, scanErr := fmt.Sscan(out, &cpus, &memory)
	if err == nil && (scanErr != nil || cpus == 0) {
		err = errors.New("it does not answer")
	}
	if err != nil {
		return "", fmt.Errorf("%w; start Docker, and see that `docker info` works for your user", err)
	}
	gib := memory / (1 << 30)
	size := fmt.Sprintf("%d CPUs and %.1f GiB", cpus, gib)
	if strings.Contains(out, "Docker Desktop") && (cpus < leastDesktopCPUs || gib < leastDesktopGiB*desktopMemoryShare) {
		return "", fmt.Errorf("only %s; give Docker Desktop %d CPUs and %d GiB under Settings, Resources", size, leastDesktopCPUs, leastDesktopGiB)
	}
	return size, nil
}

func runClusterTool(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, clusterToolTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("not on PATH")
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("`%s %s` gave no answer: %w", name, args[0], ctx.Err())
	case err != nil:
		return "", fmt.Errorf("`%s %s` failed (%w): %.200s", name, args[0], err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return strings.TrimSpace(string(out)), nil
}
