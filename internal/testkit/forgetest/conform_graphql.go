package forgetest

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
)

//go:embed conform_graphql.js
var graphScript string

// graphChecker checks exchanges with GraphQL's reference implementation. Its one Node process starts on first use,
// and ends with its input when this process does.
type graphChecker struct {
	dir string
	in  *json.Encoder
	out *json.Decoder
}

func (c *graphChecker) start() error {
	cmd := exec.Command("node", "--eval", graphScript)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "NODE_PATH="+c.dir, "NODE_ENV=production")
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return err
	}
	c.in = json.NewEncoder(in)
	c.out = json.NewDecoder(out)
	return nil
}

func (c *graphChecker) check(e exchange) error {
	if c.in == nil {
		if err := c.start(); err != nil {
			return err
		}
	}
	question := object{"request": json.RawMessage(e.asked)}
	if e.status == http.StatusOK {
		question["answer"] = json.RawMessage(e.answered)
	}
	if err := c.in.Encode(question); err != nil {
		return err
	}
	var fault string
	if err := c.out.Decode(&fault); err != nil {
		return fmt.Errorf("node gave no verdict; see that %s has graphql and @octokit/graphql-schema: %w", specsVariable, err)
	}
	if fault != "" {
		return errors.New(fault)
	}
	return nil
}
