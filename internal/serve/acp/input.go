package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

const (
	// maxMessageBytes is just under the size at which the SDK hangs up.
	maxMessageBytes = 10<<20 - 2
	// maxLineBytes is the longest line that is read in order to refuse it. A longer one ends the connection.
	maxLineBytes = 128 << 20
)

// passMessages hands the SDK the lines that it can take, and answers the others, which it would leave unanswered.
func passMessages(in io.Reader, sdk, out io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		var err error
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		switch {
		case len(line) == 0:
		case !json.Valid(line):
			err = reject(out, nil, codeParse, "that line is not JSON; send one JSON-RPC message a line")
		case len(line) > maxMessageBytes:
			var request struct{ ID json.RawMessage }
			_ = json.Unmarshal(line, &request) // if it is not an object, the id stays null
			err = reject(out, request.ID, codeRequest, "the message is larger than the 10 MiB allowed; attach less, or scale the images down")
		default:
			_, err = fmt.Fprintf(sdk, "%s\n", line)
		}
		if err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read the editor's messages, of at most 10 MiB each: %w", err)
	}
	return nil
}

// reject sends a JSON-RPC error. It uses one write, so that the SDK's own output cannot land in the middle of it.
func reject(out io.Writer, id json.RawMessage, code int, message string) error {
	return json.NewEncoder(out).Encode(map[string]any{"jsonrpc": "2.0", "id": id, "error": map[string]any{"code": code, "message": message}})
}
