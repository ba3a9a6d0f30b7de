# frozen_string_literal: true

# RUBYOPT loads this into every Ruby process of a test run. It waits for a test framework to be defined, and then makes
# that report. It requires no gem, not even json, since that would fix a version before Bundler has chosen one.
module TenonReport
  RESULTS = ENV["TENON_RESULTS"]
  SELECTION = File.join(__dir__, "ruby-selection")
  LOCK = Mutex.new

  class << self
    # Keeps the runners that a test starts from reporting.
    def claim
      ENV.delete("TENON_RESULTS")
    end

    def write(fields)
      line = fields.map { |key, value| "\"#{key}\":#{to_json_value(value)}" }.join(",")
      LOCK.synchronize { log.write("{#{line}}\n") }
    end

    # The unit is nil if no one file is at fault.
    def broken(unit, error)
      broken_units << unit
      write(unit: unit, status: "broken", output: describe(error))
    end

    def broken_units
      @broken_units ||= []
    end

    def describe(error)
      frames = Array(error.backtrace).grep_v(%r{/gems/|/lib/ruby/|/bin/|<internal:|\A-e:|/tenon_\w+\.rb})
      ["#{error.class}: #{utf8(error.message)[0, 3000]}", *frames.first(8)].join("\n")
    end

    # Names tests in the order of their definition, so that a seed does not decide which of two namesakes is the second.
    # It takes and gives pairs of a unit and a name, by any key.
    def number(tests)
      uses = Hash.new(0)
      tests.transform_values do |unit, name|
        name = utf8(name).gsub(/0x\h{16}/, "0x…")
        count = uses[[unit, name]] += 1
        [unit, count == 1 ? name : "#{name} ##{count}"]
      end
    end

    def unit_wanted?(unit)
      !broken_units.include?(unit) && (selection.nil? || selection.key?(unit))
    end

    def test_wanted?(unit, name)
      return false unless unit_wanted?(unit)

      selection.nil? || selection[unit].empty? || selection[unit].include?(name)
    end

    def real_path(file)
      File.exist?(file) ? File.realpath(file) : File.expand_path(file)
    end

    private

    # The chosen names by unit, or nil if all tests run.
    def selection
      return @selection if defined?(@selection)
      return @selection = nil unless File.exist?(SELECTION)

      units = File.read(SELECTION, encoding: "UTF-8").split("\0\0").map { |entry| entry.split("\0") }
      @selection = units.to_h { |unit, *names| [real_path(unit), names] }
    end

    # Opened once, before a test can replace the file system with a fake. Forked workers append to the same file.
    def log
      @log ||= File.open(File.join(RESULTS, "ruby-#{Process.pid}.records"), "ab").tap { |file| file.sync = true }
    end

    def utf8(text)
      text.to_s.dup.force_encoding("UTF-8").scrub
    end

    def to_json_value(value)
      return value.to_s if value.is_a?(Integer)

      escaped = utf8(value).gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }
      "\"#{escaped}\""
    end
  end
end

if TenonReport::RESULTS
  require_relative "tenon_rspec"
  require_relative "tenon_minitest"
  require_relative "tenon_stand_ins"

  hooks = {
    "RSpec::Core::Configuration" => TenonReport::RSpecConfiguration,
    "RSpec::Core::FilterManager" => TenonReport::RSpecFilter,
    "RSpec::Core::Reporter" => TenonReport::RSpecReporter,
    "Minitest::Test" => TenonReport::MinitestCase,
    "Test::Unit::TestCase" => TenonReport::TestUnitCase
  }
  # What the command line requires is loaded before RUBYOPT's.
  hooks.keys.select { |name| Object.const_defined?(name) }.each { |name| Object.const_get(name).prepend(hooks.delete(name)) }
  name_of = Module.instance_method(:name)
  TracePoint.new(:end) do |point|
    hook = hooks.delete(name_of.bind(point.self).call)
    point.self.prepend(hook) if hook
  end.enable
  # The last to be included is called first, and the loader looks at its caller.
  Object.include(TenonReport::StandIns)
  Object.include(TenonReport::TestFileLoader)
end
