# frozen_string_literal: true

module Cumo
  class Profile
    # Turns what the engine notes during one Cumo.explain into launches. The notes only grow, so blocks can nest.
    class Facts
      Fact = ::Struct.new(:launch, :topic, :number, :name, :origin, :cause, :dtype)
      KINDS = { ELEMENTWISE: :map, SELECTION: :where, LAUNCH: :custom }.freeze

      # An explanation must be open, and stay so until #finish.
      def initialize
        @first, @earlier_dropped, @thread = Recorder.facts(nil)
        @files = {}
      end

      def finish(result)
        _, dropped, _, rows = Recorder.facts(@first)
        @lines = Recorder.snapshot(nil).first

        # Another thread's launch may have begun its facts before the block did.
        groups = rows.map { |row| Fact.new(*row) }.group_by(&:launch).select { |_, own| own.fetch(0).topic == :kind }
        @numbers = groups.keys.each.with_index(1).to_h
        launches = groups.map { |id, own| launch(@numbers.fetch(id), own.group_by(&:topic)) }
        Plan.send(:new, launches, dropped - @earlier_dropped, result)
      end

      private

      def launch(number, facts)
        sources = numbers(facts, :source).filter_map { |id| @numbers[id] }.uniq.sort
        stores = facts.fetch(:store, []).map { |fact| store(fact) }
        Launch.send(:new, number, figures(facts), parts(facts), stores, sources)
      end

      def numbers(facts, topic) = facts.fetch(topic, []).map(&:number)

      def figures(facts)
        head = facts.fetch(:kind).fetch(0)
        phases = numbers(facts, :phases).fetch(0, 1)
        { kind: phases > 1 ? :phases : KINDS.fetch(head.name, head.name.downcase), phases: phases,
          shape: numbers(facts, facts.key?(:extent) ? :extent : :size), bytes: numbers(facts, :bytes).sum,
          device: (head.number unless head.number.negative?), other_thread: numbers(facts, :thread) != [@thread] }
      end

      def parts(facts)
        ops = facts.fetch(:op, []).group_by(&:origin)
        origins = ops.empty? ? facts.fetch(:kind).map(&:origin) : ops.keys
        origins.sort_by { |origin| @lines.fetch(origin).take(2) }.map do |origin|
          Part.send(:new, location(origin), text(origin), ops.fetch(origin, []).map { |op| op.name.downcase })
        end
      end

      def store(fact)
        Store.send(:new, fact.dtype, fact.number, fact.name, location(fact.origin), location(fact.cause))
      end

      def location(origin) = @lines.fetch(origin).take(2).join(":")

      def text(origin)
        path, number = @lines.fetch(origin)
        (@files[path] ||= read(path))[number - 1]&.scrub&.strip if number.positive?
      end

      # Code may come from `eval`, or from a pipe that cannot be read again.
      def read(path)
        File.file?(path) ? File.readlines(path, mode: "rb:UTF-8") : []
      rescue SystemCallError
        []
      end
    end
    private_constant :Facts
  end
end
