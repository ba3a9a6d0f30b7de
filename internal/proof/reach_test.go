package proof

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func TestWhichTestsATaskNames(t *testing.T) {
	for _, c := range []struct {
		task, test string
		want       bool
	}{
		{"Make test_total pass.", "TestCart::test_total[2]", true},
		{"Fix tests/test_cart.py", "test_total", true},
		{"Fix `TestTotal`", "TestTotal/empty", true},
		{`"rounds half up" is red`, "cart > rounds half up", true},
		{"Make test_total_due pass", "test_total", false},
		{"It adds the tests", "tests::adds", false},
		{"", "test_total", false},
	} {
		if got := (&change{task: c.task}).taskNames("tests/test_cart.py", runner.Test{Name: c.test}); got != c.want {
			t.Errorf("%q names %s: %v", c.task, c.test, got)
		}
	}
}

func TestAnOldFailureThatTheChangeReaches(t *testing.T) {
	c := changeOf(files{
		"shop/law.py": "RATE = 20\n", "shop/tax.py": "from shop.law import RATE\n", "shop/cart.py": "from shop.tax import RATE\n", "shop/mail.py": "",
		"tests/test_buy.py": "from shop.cart import RATE\n", "tests/test_send.py": "import shop.mail\n",
	}, files{"shop/law.py": "RATE = 21\n"})
	failure := func(output string) runner.Test { return runner.Test{Status: runner.Failed, Output: output} }
	before := failure("/tmp/a/x.py:3: <Cart at 0x7f01> gave 20 in 0.31s")
	if !c.failsDifferently("tests/test_buy.py", before, failure("/tmp/a/x.py:3: <Cart at 0x7f01> gave 21 in 0.31s")) {
		t.Error("another result three imports away was passed over")
	}
	if c.failsDifferently("tests/test_buy.py", before, failure("/tmp/b/x.py:4: <Cart at 0x7f99> gave 20 in 0.4s")) {
		t.Error("the same failure counted as another")
	}
	if c.failsDifferently("tests/test_send.py", before, failure("no route")) {
		t.Error("a test that the change does not reach counted")
	}
}
