package golang_test

import (
	"testing"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }
