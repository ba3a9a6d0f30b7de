package ruby_test

import (
	"testing"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestTestsRunWithoutTheirCoverageGem(t *testing.T) {
	const passes = "class CartTest < Minitest::Test\n  def test_adds; end\nend\n"
	p := runnertest.NewProject(t, runnertest.Files{
		"cart.gemspec": "s.add_development_dependency 'codeclimate-test-reporter'\n",
		"test/helper.rb": "require 'codeclimate-test-reporter'\nCodeClimate::TestReporter.start { fail }\n" +
			"class Own < CodeClimate::TestReporter::Formatter; end\n",
		"test/cart_test.rb":       "require 'minitest/autorun'\nrequire 'helper'\n" + passes,
		"test/undeclared_test.rb": "require 'codecov'\n",
		"lib/report.rb":           "require 'codeclimate-test-reporter'\n",
		"test/product_test.rb":    "require 'report'\n",
	}, "ruby").Needing(hasGem("minitest"))
	runnertest.Expect(t, p.Test(""), "passed test/cart_test.rb CartTest#test_adds", "broken test/undeclared_test.rb", "broken test/product_test.rb")
}

func TestTestsSeeAProgramName(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"cart.gemspec":       "",
		"test/usage_test.rb": "require 'minitest/autorun'\nclass UsageTest < Minitest::Test\n  def test_name; assert_match(/\\A\\w+\\.rb/, $0); end\nend\n",
	}, "ruby").Needing(hasGem("minitest"))
	runnertest.Expect(t, p.Test(""), "passed test/usage_test.rb UsageTest#test_name")
}
