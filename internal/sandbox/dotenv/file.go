package dotenv

import (
	"fmt"
	"io"
	"os"

	"github.com/tenon/tenon/internal/files/textfile/bom"
)

// maxFileMiB is the size of the largest env file. Few systems start a program with much more in its environment.
const maxFileMiB = 1

// Read is Parse for a file. Its errors name the file.
func Read(path string, getenv func(string) string) ([]Variable, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	variables, err := Parse(text, getenv)
	if err != nil {
		return variables, fmt.Errorf("%s: %w", path, err)
	}
	return variables, nil
}

// ReadText returns the text of an env file, or of another that holds credentials, with "\n" line ends. Of one that is too
// large, it returns the start and an error. Bytes that are no UTF-8 stay as they are, as they would in a shell.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileMiB<<20+1))
	if len(data) > maxFileMiB<<20 {
		err = fmt.Errorf("%s is larger than the limit of %d MiB; name a file of NAME=value lines", path, maxFileMiB)
	}
	return unixLines(bom.Decode(data)), err
}
