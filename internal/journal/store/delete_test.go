package store

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestDelete(t *testing.T) {
	s := open(t, t.TempDir())
	nothing, refusal := func() error { return nil }, errors.New("keep it")
	writer := begin(t, s, "gone", "/a")
	begin(t, s, "stays", "/a")
	mail := must(s.Post("gone", Message, "hello"))
	if err := s.Delete("gone", nothing); !errors.Is(err, ErrOwned) {
		t.Fatalf("a live run: %v", err)
	}
	writer.Close()
	if err := s.Delete("gone", func() error { return refusal }); !errors.Is(err, refusal) || len(must(s.Events("gone"))) == 0 {
		t.Fatalf("a run that prepare keeps: %v", err)
	}
	if err := s.Delete("gone", nothing); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"stays"}, must(s.IDs(""))); diff != "" {
		t.Error(diff)
	}
	if _, err := os.Stat(s.RunDir("gone")); err == nil || len(must(s.Events("gone"))) > 0 || must(s.Waiting(mail)) {
		t.Error("its folder, events or mail are left")
	}
}

func TestStraysAreFoldersWithNoRunAndNoProcess(t *testing.T) {
	s := open(t, t.TempDir())
	begin(t, s, "stored", "/a").Close()
	defer must(s.Create("starting")).Close()
	must(s.Create("stray")).Close()
	if young := must(s.Strays(time.Now().Add(-time.Hour))); len(young) > 0 {
		t.Errorf("too young: %v", young)
	}
	if diff := cmp.Diff([]string{s.RunDir("stray")}, must(s.Strays(time.Now().Add(time.Hour)))); diff != "" {
		t.Error(diff)
	}
}
