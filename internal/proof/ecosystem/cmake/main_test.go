package cmake_test

import (
	"testing"

	"github.com/tenon/tenon/internal/proof/runner/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }
