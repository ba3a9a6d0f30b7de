package proc

import (
	"os"
	"strconv"
	"strings"
)

// HideOwnEnvironment erases the named variables, and any that hold their values or the given ones,
// from /proc/PID/environ. That file shows the block of memory that the process
// started with; Go works on a copy, so os.Getenv still finds them.
// Where /proc does not allow the write, nothing changes.
func HideOwnEnvironment(secretNames []string, secretValues ...string) {
	block, err := os.ReadFile("/proc/self/environ")
	if err != nil {
		return
	}
	address, ok := environAddress()
	if !ok {
		return
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	isSecret := secretTest(os.Environ(), secretNames, secretValues)
	for entry := range strings.SplitSeq(string(block), "\x00") {
		if isSecret(entry) {
			_, _ = memory.WriteAt(make([]byte, len(entry)), address)
		}
		address += int64(len(entry)) + 1
	}
}

// environAddress reads env_start, field 50 of /proc/self/stat.
func environAddress() (int64, bool) {
	stat, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return 0, false
	}
	// Field 2 is a name in brackets that may hold anything; count from field 3.
	const index = 50 - 3
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= index {
		return 0, false
	}
	address, err := strconv.ParseInt(fields[index], 10, 64)
	return address, err == nil && address != 0
}
