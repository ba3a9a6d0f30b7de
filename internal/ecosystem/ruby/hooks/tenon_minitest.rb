# frozen_string_literal: true

module TenonReport
  # Knows the test files and classes of Minitest and test-unit.
  module Cases
    @files = []
    @class_files = {}

    class << self
      # Loads a test file if it is chosen. An error breaks that file alone.
      def load_file(file)
        TenonReport.claim
        return false unless TenonReport.unit_wanted?(file)

        # Code that prints its program's name is to see the one that it sees under Rake.
        $PROGRAM_NAME = "rake_test_loader.rb" if $PROGRAM_NAME == "-e"
        @files << (@loading = file)
        yield
      rescue ScriptError, StandardError => e
        TenonReport.broken(file, e)
        false
      ensure
        @loading = nil
      end

      def add_class(test_class)
        @class_files[test_class] = @loading || TenonReport.real_path($PROGRAM_NAME)
      end

      # Gives a test's unit and name.
      def identify(test_class, method)
        @known ||= TenonReport.number(all.to_h { |test| [test, describe(*test)] })
        @known[[test_class, method.to_s]] || describe(test_class, method.to_s)
      end

      # The variant tells apart the runs of one method with different data.
      def report(test_class, method, variant, status, output = nil)
        TenonReport.claim
        unit, name = identify(test_class, method)
        file, line = location(test_class, method)
        id = "#{test_class.object_id} #{method}#{variant}"
        TenonReport.write(id: id, unit: unit, name: "#{name}#{variant}", file: file, line: line || 0, status: status, output: output)
      end

      private

      def all
        @class_files.keys.flat_map { |test_class| test_class.public_instance_methods.grep(/\Atest/).map(&:to_s).sort.map { |method| [test_class, method] } }
      end

      def location(test_class, method)
        file, line = test_class.instance_method(method).source_location if test_class.method_defined?(method)
        [file && TenonReport.real_path(file), line]
      end

      # A test that a module or a helper defines belongs to the file of its class.
      def describe(test_class, method)
        file, = location(test_class, method)
        unit = @files.include?(file) ? file : @class_files[test_class]
        [unit, "#{test_class.name}##{method.sub(/\Atest(_\d{4}_|: )/, "")}"]
      end
    end
  end

  # Sees the test files that Rake, Rails or "ruby -e" require.
  module TestFileLoader
    private

    def require(feature)
      is_test_file = feature.to_s.match?(%r{(\A|/)(tests?|specs?)/(?!.*helper\.rb\z).*\.rb\z|_(test|spec)\.rb\z}) && File.file?(feature)
      return super unless is_test_file && caller_locations(1, 1).first&.path&.match?(%r{\A-e\z|rake_test_loader|rails/test_unit/})

      Cases.load_file(TenonReport.real_path(feature)) { super }
    end
  end

  # Notes the file that defines each test class.
  module ClassTracker
    def inherited(test_class)
      Cases.add_class(test_class)
      super
    end
  end

  # Reports each test of Minitest.
  module MinitestCase
    # Leaves out the tests that were not chosen.
    module Filter
      def runnable_methods
        super.select { |method| TenonReport.test_wanted?(*Cases.identify(self, method)) }
      end
    end

    # "run" is replaced in the class itself. Gems such as minitest-reporters alias it, and a prepended one would then call itself.
    def self.prepended(base)
      base.singleton_class.prepend(ClassTracker, Filter)
      original = base.instance_method(:run)
      base.send(:remove_method, :run)
      base.send(:define_method, :run) { |*given| MinitestCase.watch(self) { original.bind(self).call(*given) } }
    end

    def self.watch(test)
      Cases.report(test.class, test.name, nil, "running")
      result = yield
      failures = test.failures
      if failures.empty?
        Cases.report(test.class, test.name, nil, "passed")
      elsif failures.all?(Minitest::Skip)
        Cases.report(test.class, test.name, nil, "skipped", failures.first.message)
      else
        Cases.report(test.class, test.name, nil, "failed", failures.map { |failure| TenonReport.describe(failure.error) }.join("\n"))
      end
      result
    end
  end

  # Reports each test of test-unit.
  module TestUnitCase
    def self.prepended(base)
      base.singleton_class.prepend(ClassTracker)
    end

    def run(result, *, **)
      variant = data_label && "[#{data_label}]"
      unit, name = Cases.identify(self.class, method_name)
      return unless TenonReport.test_wanted?(unit, "#{name}#{variant}")

      Cases.report(self.class, method_name, variant, "running")
      earlier = result.faults.size
      super
      faults = result.faults.drop(earlier).grep_v(Test::Unit::Notification)
      skips, failures = faults.partition { |fault| fault.is_a?(Test::Unit::Omission) || fault.is_a?(Test::Unit::Pending) }
      if failures.any?
        Cases.report(self.class, method_name, variant, "failed", failures.map(&:long_display).join("\n"))
      else
        Cases.report(self.class, method_name, variant, skips.any? ? "skipped" : "passed", skips.first&.message)
      end
    end
  end
end
