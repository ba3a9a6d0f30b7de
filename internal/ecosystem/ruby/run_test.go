package ruby_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func hasGem(name string) string { return `ruby -e 'gem "` + name + `"'` }

func TestDetect(t *testing.T) {
	tree := runnertest.Files{
		"Rakefile":               "Rake::TestTask.new do |t|\n  t.libs << 'ext'\n  t.test_files = FileList['t/*.rb'].exclude('t/slow.rb')\nend\n",
		"t/cart.rb":              "",
		"api/api.gemspec":        "",
		"api/spec/a_spec.rb":     "",
		"api/spec/dummy/Gemfile": "",
		"lite/Gemfile":           "",
		"lite/spec/helper.rb":    "require 'minitest/global_expectations/autorun'\n",
		"lite/spec/a_spec.rb":    "",
		"web/Gemfile":            "",
		"web/bin/rails":          "",
		"web/test/a_test.rb":     "",
	}.Tree()
	runnertest.Same(t, runnertest.Summary(ecosystem.Detect(tree)), []string{
		`test/minitest in .: ruby -Ilib -Iext -It -e 'Dir["t/*.rb"].difference(Dir["t/slow.rb"]).sort.each { |file| require "./#{file}" }'`,
		"test/rspec in api: rspec",
		`test/minitest in lite: ruby -Ilib -Ispec -e 'Dir["spec/**/*_spec.rb"].sort.each { |file| require "./#{file}" }'`,
		"test/minitest in web: bin/rails test",
	})
}

func TestCopiedToolsAreNotDetected(t *testing.T) {
	runnertest.Same(t, ecosystem.Detect(runnertest.Files{"tests/unity/test/test_runner.rb": ""}.Tree()), nil)
}

func TestRSpec(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		".rspec":   "--fail-fast --order rand\n",
		"Gemfile":  "gem 'rspec'\ngem 'rake'\n",
		"Rakefile": "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new\n",
		"spec/cart_spec.rb": `RSpec.describe "Cart" do
  it("adds") { expect(41).to eq 42 }
  it("adds") { }
  context "when empty" do
    it("waits") { skip "no stock" }
    it { expect(1).to eq 1 }
  end
end
`,
		"spec/broken_spec.rb": "require 'discounts'\n",
	}, "rspec", "rake", "bundle").Needing(hasGem("rspec"), hasGem("rake"))
	const oneLiner = "Cart > when empty > { expect(1).to eq 1 }"
	for _, command := range []string{"", "bundle exec rake spec"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed spec/cart_spec.rb Cart > adds", "passed spec/cart_spec.rb Cart > adds #2",
			"skipped spec/cart_spec.rb Cart > when empty > waits", "passed spec/cart_spec.rb "+oneLiner, "broken spec/broken_spec.rb")
		runnertest.ExpectFailure(t, r, "Cart > adds", "spec/cart_spec.rb", 2, "expected: 42")
		runnertest.ExpectFailure(t, r, "Cart > when empty > waits", "spec/cart_spec.rb", 5, "no stock")
	}
	r := p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "spec/cart_spec.rb", Name: oneLiner}}})
	runnertest.Expect(t, r, "passed spec/cart_spec.rb "+oneLiner)
	runnertest.Same(t, r.ExitCode, 0)
}

func TestMinitest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
		"Makefile": ".PHONY: test\ntest:\n\trake test\n",
		"test/cart_test.rb": `require "minitest/autorun"
class CartTest < Minitest::Test
  def test_total; assert_equal 42, 41; end
  def test_later; skip "no stock"; end
end
describe "Tax" do
  it("rounds up") { assert true }
end
`,
		"test/broken_test.rb": "def (\n",
	}, "ruby", "rake", "make").Needing(hasGem("minitest"))
	for _, command := range []string{"", "make test"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed test/cart_test.rb CartTest#test_total", "skipped test/cart_test.rb CartTest#test_later",
			"passed test/cart_test.rb Tax#rounds up", "broken test/broken_test.rb")
		runnertest.ExpectFailure(t, r, "CartTest#test_total", "test/cart_test.rb", 3, "Expected: 42")
	}
	r := p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "test/cart_test.rb", Name: "Tax#rounds up"}}})
	runnertest.Expect(t, r, "passed test/cart_test.rb Tax#rounds up")
}

func TestTestUnit(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"test/test_cart.rb": `require "test/unit"
class CartTest < Test::Unit::TestCase
  def test_total; assert_equal 42, 41; end
  def test_later; omit "no stock"; end
  data("one" => 1)
  def test_rate(n); assert_equal 1, n; end
end
`}, "ruby").Needing(hasGem("test-unit"))
	runnertest.Expect(t, p.Test(""), "failed test/test_cart.rb CartTest#test_total", "skipped test/test_cart.rb CartTest#test_later",
		"passed test/test_cart.rb CartTest#test_rate[one]")
}

func TestAFrameworkThatTheCommandLineRequires(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Rakefile":          "Rake::TestTask.new(:test) do |t|\n  t.ruby_opts << '-rtest/unit'\n  t.pattern = 'test/test_*.rb'\nend\n",
		"test/test_cart.rb": "class CartTest < Test::Unit::TestCase\n  def test_total; assert true; end\nend\n",
	}, "ruby").Needing(hasGem("test-unit"))
	runnertest.Expect(t, p.Test(""), "passed test/test_cart.rb CartTest#test_total")
}

func TestAGemMayAliasMinitestsRun(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"test/cart_test.rb": `require "minitest/autorun"
class Minitest::Test
  def run_with_hooks; run_without_hooks; end
  alias_method :run_without_hooks, :run
  alias_method :run, :run_with_hooks
end
class CartTest < Minitest::Test
  def test_total; assert true; end
end
`}, "ruby").Needing(hasGem("minitest"))
	runnertest.Expect(t, p.Test(""), "passed test/cart_test.rb CartTest#test_total")
}

func TestMissingGems(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Gemfile":        "gem 'rspec'\ngem 'absent-gem'\n",
		"spec/a_spec.rb": "RSpec.describe('a') { it('runs') {} }\n",
	}, "rspec", "bundle")
	runnertest.Expect(t, p.Test(""), "passed spec/a_spec.rb a > runs")
	runnertest.ExpectNotSetUp(t, p.Test("bundle exec rspec"), "absent-gem")
	p.Write("spec/a_spec.rb", "require 'absent/gem'\n")
	runnertest.ExpectNotSetUp(t, p.Test(""), "absent-gem")
	p.Write("spec/a_spec.rb", "require 'undeclared'\n")
	runnertest.Expect(t, p.Test(""), "broken spec/a_spec.rb")
}
