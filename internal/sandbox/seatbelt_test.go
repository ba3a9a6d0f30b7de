//go:build linux || darwin

package sandbox

import (
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestSeatbeltProfile(t *testing.T) {
	checkout := &layout{rules: rules{
		{path: "/Users/ann/.ssh", access: noAccess},
		{path: "/Users/ann/Library/Caches/go-build", access: writable},
		{path: `/Users/ann/a "shop"\`, access: writable},
		{path: `/Users/ann/a "shop"\/.git`, access: readOnly},
		{path: `/Users/ann/a "shop"\/services/api/.env`, access: noAccess},
		{path: "/private/tmp/tenon-501", access: noAccess},
		{path: "/private/tmp/tenon-501/box", access: readOnly},
		{path: "/private/tmp/tenon-501/box/tmp", access: writable},
	}}
	for name, profile := range map[string]string{
		"testdata/packages.sb": seatbeltProfile(checkout, 501, networkPackages, []string{"/private/tmp/.s.PGSQL.5432"}),
		"testdata/keychain.sb": seatbeltProfile(&layout{keychain: true}, 501, networkOff, nil),
		"testdata/open.sb":     seatbeltProfile(&layout{rules: checkout.rules[:2]}, 501, networkOn, nil),
	} {
		matchGolden(t, name, profile)
	}
}

func matchGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(name, []byte(got), 0o644))
	}
	want, err := os.ReadFile(name)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}
