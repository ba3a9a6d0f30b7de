# frozen_string_literal: true

module TenonReport
  # Names RSpec's examples.
  module Examples
    class << self
      # Gives an example's unit and name.
      def identify(example)
        @known = TenonReport.number(all.to_h { |each| [each, describe(each)] }) unless @known&.key?(example)
        @known[example] ||= describe(example)
      end

      def report(example, status, output = nil)
        unit, name = identify(example)
        file, line = example.metadata.values_at(:absolute_file_path, :line_number)
        TenonReport.write(id: example.id, unit: unit, name: name, file: file, line: line, status: status, output: output)
      end

      private

      def all
        RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:examples)
      end

      def describe(example)
        groups = example.example_group.parent_groups.reverse.map(&:description)
        title = example.metadata[:description].to_s
        title = source_of(example.metadata[:block]) || example.description if title.empty?
        [TenonReport.real_path(example.metadata[:rerun_file_path]), [*groups, title].reject(&:empty?).join(" > ")]
      end

      # An example without a title is named after its block. RSpec's own name for it depends on how it ends.
      def source_of(block)
        return unless block && defined?(RubyVM::InstructionSequence)

        first, from, last, to = RubyVM::InstructionSequence.of(block).to_a[4][:code_location]
        lines = File.binread(block.source_location.first).lines[(first - 1)..(last - 1)]
        lines[-1] = lines[-1][0, to]
        body = lines.join[from..-1].sub(/\A(do|\{)/, "").sub(/(end|\})\z/, "")
        "{ #{body.split.join(" ")} }".force_encoding("UTF-8")
      rescue StandardError
        nil
      end
    end
  end

  # Goes on after a failure, and after a file that does not load.
  module RSpecConfiguration
    def fail_fast
      false
    end

    def files_to_run
      super.select { |file| TenonReport.unit_wanted?(TenonReport.real_path(file)) }
    end

    def load_spec_files
      TenonReport.claim
      was_quitting = RSpec.world.wants_to_quit
      super
      RSpec.world.wants_to_quit = was_quitting
    end

    private

    def load_file_handling_errors(method, file)
      Thread.current[:tenon_spec_file] = TenonReport.real_path(file) if method == :load
      super
    rescue SystemExit => e
      TenonReport.broken(nil, e)
      raise
    ensure
      Thread.current[:tenon_spec_file] = nil
    end
  end

  # Leaves out the examples that were not chosen.
  module RSpecFilter
    def prune(examples)
      super.select { |example| TenonReport.test_wanted?(*Examples.identify(example)) }
    end
  end

  # Reports beside whichever formatters the project has.
  module RSpecReporter
    def example_started(example)
      Examples.report(example, "running")
      super
    end

    def example_passed(example)
      Examples.report(example, "passed")
      super
    end

    def example_failed(example)
      Examples.report(example, "failed", TenonReport.describe(example.execution_result.exception))
      super
    end

    def example_pending(example)
      Examples.report(example, "skipped", example.execution_result.pending_message)
      super
    end

    def notify_non_example_exception(error, *)
      TenonReport.broken(Thread.current[:tenon_spec_file], error)
      super
    end
  end
end
