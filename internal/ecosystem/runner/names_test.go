package runner

import (
	"testing"
	"testing/fstest"
	"time"
)

func namesOf(source string, reported ...string) []string {
	p := newPlace("/tree", ".", "")
	p.Tree = fstest.MapFS{"unit": {Data: []byte(source)}}
	namer := p.Namer()
	namer.now = time.Date(2031, time.March, 4, 9, 30, 0, 0, time.UTC)
	var names []string
	for _, name := range reported {
		names = append(names, namer.Name("unit", name))
	}
	return names
}

func TestNamesAreUnique(t *testing.T) {
	same(t, namesOf("", "a #2", "a", "a", "reads /tree/x.txt", "ptr 0xc000123456", "ptr 0xc000abcdef", "mask 0xff00"),
		[]string{"a #2", "a", "a #3", "reads x.txt", "ptr 0x…", "ptr 0x… #2", "mask 0xff00"})
}

func TestNamesLoseWhatHoldsForOneRun(t *testing.T) {
	for reported, want := range map[string]string{
		"test_get[3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b]":           "test_get[‹uuid›]",
		"test_get[3f2b8c1e9d4a4e6f8a7b1c2d3e4f5a6b]":               "test_get[‹uuid›]",
		"due 2031-03-05T09:29:58.123Z":                             "due ‹now›Z",
		"on Tue Mar 04 2031 09:29:58 GMT+0000":                     "on ‹now› GMT+0000",
		"TestAt/2031-03-04_09:29:58.1234_+0000_UTC_m=+0.000412345": "TestAt/‹now›_+0000_UTC_m=+‹duration›",
		"expires[2031-04-03 09:29:58.123456]":                      "expires[2031-04-03 ‹time›]",
		"at 09:29:58":                                              "at ‹time›",
		"since 1930382998123":                                      "since ‹now›",
		"reads[/tmp/pytest-of-me/pytest-3/a0]":                     "reads[‹temp›]",
		"GET http://127.0.0.1:43127/a":                             "GET http://127.0.0.1:‹port›/a",
		"sorts (12ms)":                                             "sorts (‹duration›)",
	} {
		same(t, namesOf("", reported), []string{want})
		chosen := choose(Selection{Tests: []Test{{Unit: "unit", Name: want}}})
		same(t, chosen, Choice{"unit": nil})
	}
}

func TestNamesKeepFixedValues(t *testing.T) {
	const source = `"3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b", "2031-03-04", "/tmp/a", "times out after 50ms"`
	fixed := []string{
		"parses 3f2b8c1e-9d4a-4e6f-8a7b-1c2d3e4f5a6b", "parses 2031-03-04", "opens /tmp/a", "times out after 50ms",
		"leap 2020-02-29", "leap 2024-02-29T10:11:12Z", "leap 2024-02-29 10:11:12", "at 12:00:00", "epoch 1234567890", "localhost:8080", "formats 1500ms",
	}
	same(t, namesOf(source, fixed...), fixed)
}

func FuzzNames(f *testing.F) {
	f.Add("at 09:29:58 on 2031-03-04 /tmp/x 1930382998 (1s)")
	f.Fuzz(func(t *testing.T, reported string) {
		if names := namesOf("", reported, reported); names[0] == names[1] {
			t.Errorf("two tests are named %q", names[0])
		}
	})
}

func TestATreesPathIsScrubbedWithoutItsFirstSlash(t *testing.T) {
	const name = "testPrint[home/user/shop/test/enum.test]"
	if got := newPlace("/home/user/shop", ".", "").Scrub(name); got != "testPrint[test/enum.test]" {
		t.Errorf("%s became %s", name, got)
	}
}
