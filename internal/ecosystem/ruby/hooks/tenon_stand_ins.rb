# frozen_string_literal: true

module TenonReport
  # Lets tests run without the declared gems that only measure coverage, format results or debug. Many a helper requires
  # those only where CI is set, so that the project's developers need not have them.
  module StandIns
    # Each feature's pattern, with the names of its gem and the constant that a helper uses.
    GEMS = {
      /\Asimplecov([-_\/]|\z)/ => [/simplecov|coveralls|codecov/, "SimpleCov"],
      /\Acoveralls\z/ => [/coveralls/, "Coveralls"],
      /\Acodecov\z/ => [/codecov/, "Codecov"],
      /\Acodeclimate-test-reporter\z/ => [/codeclimate-test-reporter/, "CodeClimate"],
      %r{\Aminitest/reporters\z} => [/minitest-reporters/, "Minitest::Reporters"],
      /\Apry(-byebug)?\z/ => [/pry/],
      /\Abyebug\z/ => [/byebug/]
    }.freeze
    DECLARED = Dir["{Gemfile,*.gemspec}"].flat_map { |file| File.binread(file).lines.grep(/\A[^#]*(\bgem\b|_dependency)/) }.join

    # Takes any call, and has any constant.
    class Blank
      class << self
        def const_missing(_name)
          self
        end

        def method_missing(name, *)
          name.to_s.match?(/\Ato_|\?\z/) ? nil : self
        end

        def new(*)
          self
        end
      end
    end

    # Defines what a missing feature would have, and reports whether it is one that tests can do without.
    def self.provide(feature)
      _, (gem, constant) = GEMS.find { |pattern, _| pattern.match?(feature) }
      return false unless gem&.match?(DECLARED)

      define(constant) if constant
      define("SimpleCov") if %w[Coveralls Codecov].include?(constant)
      true
    end

    def self.define(constant)
      *outer, name = constant.split("::")
      home = outer.reduce(Object) { |scope, part| scope.const_defined?(part, false) ? scope.const_get(part) : scope.const_set(part, Module.new) }
      home.const_set(name, Blank) unless home.const_defined?(name, false)
    end

    private

    # Only a test's own files get a stand-in: product code that needs such a gem must not seem to work without it.
    def require(feature)
      super
    rescue LoadError => error
      from = caller_locations.find { |frame| !frame.path.start_with?(__dir__) }
      is_for_tests = from&.path&.delete_prefix(Dir.pwd)&.match?(%r{(\A|/)(tests?|specs?)/})
      raise unless is_for_tests && error.path == feature && StandIns.provide(feature)

      true
    end
  end
end
