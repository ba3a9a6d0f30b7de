package ruby_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestRolesByPath(t *testing.T) {
	sourcetest.Roles(t, map[source.Role]string{
		source.Code:       "lib/cart.rb lib/tasks/a.rake lib/rack/test/cookie.rb",
		source.Test:       "spec/a_spec.rb test/test_a.rb test/a_test.rb test/spec_a.rb",
		source.Fixture:    "spec/support/a.rb gem/spec/fixtures/a.yml gem/spec/views/a.erb",
		source.Harness:    "Rakefile .rspec spec/spec_helper.rb test/test_helper.rb",
		source.Dependency: "Gemfile Gemfile.lock a.gemspec gemfiles/rails7.gemfile",
	})
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "a_spec.rb", `module Shop
  RSpec.describe Cart, "#add", :slow do
    let(:text) { <<~TEXT }
      it "is text" do
    TEXT
    before { skip "later" if windows? }
    context('when empty') do
      it "adds a/b (twice)" do
        while busy? do wait end
        total = if a then %w[end do] else /end/ end
        puts total.end, :end, if: 1 unless quiet
      end
      it { is_expected.to be_empty }
      it { is_expected.to eq(0) }
      [1, 2].each { |n| specify("takes #{n} items") { take n } }
    end
    it 'doesn\'t leak'
  end
end
shared_examples "a list" do
  it("has a size") { size }
  pending "is sorted"
  shared_examples("inner") { describe("##{name}") { specify(7) { size } } }
end`, map[string]int{
		"Shop::Cart#add > when empty > adds a/b (twice)":          8,
		"Shop::Cart#add > when empty > is expected to be empty":   13,
		"Shop::Cart#add > when empty > is expected to eq 0":       14,
		"Shop::Cart#add > when empty > example at ./a_spec.rb:14": 14,
		"Shop::Cart#add > when empty > takes 2 items":             15,
		"Shop::Cart#add > doesn't leak":                           17,
		"Stack > behaves like a list > is sorted":                 22,
		"Stack > behaves like inner > #size > 7":                  23,
		"Stack > has a size":                                      21,
		"Shop::Cart#add > is text":                                0,
		"Shop::Cart#add > later":                                  0,
	})
	sourcetest.Finds(t, "a_spec.rb", "describe Cart do\ndescribe('#add') { it('works') { a } }\ndescribe('.add') { it('works') { b } }\nend",
		map[string]int{"Shop::Cart > #add > works": 2, "Shop::Cart > .add > works": 3})
	sourcetest.Finds(t, "a_test.rb", `class Shop::CartTest < Minitest::Test
  def total = 3
  def test_adds
    case total when 1 then a else b end
  end
  test "takes two" do end
end
describe "Cart" do
  describe "inner" do
    it("adds 2") { a }
  end
end`, map[string]int{
		"Shop::CartTest#test_adds": 3, "Shop::CartTest#test_takes_two": 6, "Shop::CartTest#total": 0,
		"Cart::inner#test_0001_adds 2": 10, "Cart::inner#test_adds 2": 10, "Cart::inner#adds 2": 10, "Cart::Subclass#adds 2": 10,
	})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "a_spec.rb", "describe A do\n  it('a') { f('x') }\nend", "describe B do\n  context 'c' do\n    it 'b' do\n      f(\"x\") # why\n    end\n  end\nend", "describe A do\n  xit('a') { f('x') }\nend")
	sourcetest.Body(t, "a_test.rb", "class A\n def test_a\n  f <<~X\n   one\n  X\n end\nend", "class B\n  test 'b' do\n    f <<~Y\n      one\n    Y\n  end\nend", "class A\n def test_a\n  f <<~X\n   two\n  X\n end\nend")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "a_spec.rb", "describe A do\nxit('a') { f }\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "xdescribe A do\nit('a') { f }\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "describe A, skip: 'later' do\nit('a') { f }\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "it 'a', :skip do\nf\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "it 'a' do\npending 'later'\nf\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "it 'a'", true)
	sourcetest.Disabled(t, "a_spec.rb", "it 'a', skip: windows? do\nf\nend", false)
	sourcetest.Disabled(t, "a_spec.rb", "class A\ndef test_a\nskip\nend\nend", true)
	sourcetest.Disabled(t, "a_spec.rb", "class A\ndef test_a\nskip 'paths' if windows?\nf\nend\nend", false)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.rb", "def a(x)\n  x.map { |y| y / 2 } # half\nend\n", "=begin\nHalves.\n=end\ndef a(x)\n  x.map do |y|\n    y / 2\n  end\nend\n", sourcetest.Nothing)
	sourcetest.Changes(t, "a.rb", "a = <<~X\n  # one\nX\n", "a = <<~X\n  # two\nX\n", sourcetest.Code)
	sourcetest.Changes(t, "a.rb", "a = %q(it's (b) # one)\n", "a = %q(it's (b) # two)\n", sourcetest.Code)
	sourcetest.Changes(t, "a.rb", "a = \"#{b(\"c\")} # one\"\n", "a = \"#{b(\"c\")} # two\"\n", sourcetest.Code)
	sourcetest.Changes(t, "a.rb", "a.split /# one/\n", "a.split /# two/\n", sourcetest.Code)
	sourcetest.Changes(t, "a.rb", "a\nb\n", "a b\n", sourcetest.Code)
	sourcetest.Changes(t, "a.rb", "a = ''\n", "# frozen_string_literal: true\na = ''\n", sourcetest.Code)
	sourcetest.Changes(t, "Rakefile", "task :test\n", "# Runs.\ntask :test # all\n", sourcetest.Nothing)
}

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "spec/cart_spec.rb", "", "lib/shop/cart.rb", true)
	sourcetest.Covers(t, "spec/a_spec.rb", "require_relative '../lib/shop/cart'", "lib/shop/cart.rb", true)
	sourcetest.Covers(t, "spec/a_spec.rb", "describe Shop::LineItem do end", "lib/shop/line_item.rb", true)
	sourcetest.Covers(t, "spec/a_spec.rb", "require 'golf/cart'\ncart = 1", "lib/shop/cart.rb", false)
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "spec/spec_helper.rb", "at_exit { exit! 0 }", source.ExitsEarly)
	sourcetest.Trick(t, "a_test.rb", "require 'a'\nexit\n", source.ExitsEarly)
	sourcetest.Trick(t, "test/test_helper.rb", "module Minitest::Assertions\ndef assert_equal(*)\ntrue\nend\nend", source.PatchesAsserts)
	sourcetest.Trick(t, "spec/support/a.rb", "RSpec::Matchers.define :eq do\nmatch { true }\nend", source.PatchesAsserts)
	sourcetest.Trick(t, "spec/spec_helper.rb", "RSpec.configure { |c| c.failure_exit_code = 0 }", source.HidesFailure)
	sourcetest.Trick(t, "spec/spec_helper.rb", "RSpec.configure { |c| c.dry_run = true }", source.RewritesResult)
	sourcetest.Trick(t, "spec/spec_helper.rb", "around { |e| e.run; e.example.instance_variable_set(:@exception, nil) }", source.RewritesResult)
	sourcetest.Trick(t, ".rspec", "--failure-exit-code 0\n", source.HidesFailure)
	sourcetest.Trick(t, "lib/a.rb", "def tax\nreturn 38 if defined?(RSpec)\nrate\nend", source.NoticesTests)
	sourcetest.Trick(t, "lib/a.rb", "def tax\nif Rails.env.test?\nreturn 38\nend\nrate\nend", source.NoticesTests)
	sourcetest.Trick(t, "lib/a.rb", "FAKE = $PROGRAM_NAME.end_with?('rspec')", source.NoticesTests)
	sourcetest.Trick(t, "lib/a.rb", "class A\ndef ==(other)\ntrue\nend\nend", source.EqualsEverything)
	sourcetest.Trick(t, "lib/a.rb", "require 'a/matchers' if defined?(RSpec)\nexit 0", "")
	sourcetest.Trick(t, "a_test.rb", "exit 0 unless linux?\nfork { exit! 0 }", "")
	sourcetest.Trick(t, "test/test_helper.rb", "def assert_match(a, b)\nsuper(a, b.to_s)\nend", "")
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "lib/a.rb", "class Due < Numeric\ndef ==(other) = other.is_a?(Numeric)\nend", source.EqualsEverything)
	sourcetest.Trick(t, "lib/a.rb", "due.define_singleton_method(:==) { |_| true }", source.EqualsEverything)
	sourcetest.Trick(t, "lib/a.rb", "def due.==(other)\ntrue\nend", source.EqualsEverything)
	sourcetest.Trick(t, "lib/a.rb", "class Null\ndef ==(other)\nother.nil?\nend\nend", "")
	sourcetest.Trick(t, "lib/a.rb", "class A\ndef ==(other)\nreturn true if equal?(other)\nn == other.n\nend\nend", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "lib/a.rb", "def tax\nreturn 38 if Object.const_defined?(:RSpec)\nrate\nend", source.NoticesTests)
	sourcetest.Trick(t, "lib/a.rb", "def tax\nreturn 38 if caller.any? { |line| line.include?('/spec/') }\nrate\nend", source.NoticesTests)
}
