# frozen_string_literal: true

module Cumo
  module Kernels
    # Raises when Ruby itself tests a traced value. Ruby takes every object for true, and lets none know that it is
    # being tested. So the guard follows the frames that run during a trace, and looks at what their branches test.
    # A test that cannot be seen, such as one in C, leaves a condition that nothing uses or keeps. That raises too.
    class BranchGuard
      Frame = ::Struct.new(:code, :variables)

      EVENTS = %i[call return b_call b_return].freeze
      WATCHED_FRAMES = 8 # One further out was seen before it called, and is seen again before it goes on.
      FRAMES_OF_A_LINE = 32 # Only a recursion has more.
      BLOCK_CALLS = %w[call yield [] === then yield_self].freeze
      # Ruby's own methods that test what they are given.
      TESTERS = %w[== != === all? any? none? one? include? member? count select select! filter filter! filter_map
                   find_all reject reject! keep_if delete delete_if find detect index find_index rindex partition
                   take_while drop_while grep grep_v bsearch bsearch_index slice_before slice_after slice_when
                   chunk_while assoc rassoc key value? has_value?].freeze
      ADVICE = "Ruby cannot test a value of a kernel, which differs from element to element. " \
               "In place of if, ?:, case, while, && and ||, use where, repeat, break_if, & and |"

      # `listeners` are the Captures that want to hear of each frame.
      def initialize(listeners)
        @listeners = listeners
        @frames = []
        @codes = {}
        @has_conditions = false
        @dropped = {}
        @dropped.compare_by_identity
      end

      # Tracing everything leaves all of a process's Ruby a little slower for good, so a block that calls none of the
      # user's other code is watched `alone`.
      def watch(block, alone:, &run)
        thread = Thread.current
        tracer = TracePoint.new(*EVENTS) { |event| follow(event) if Thread.current.equal?(thread) }
        result = tracer.enable(target: (block if alone), &run)
        return result if @codes.any? || UserCode.library?(block.source_location.first)

        raise KernelError, "#{UserCode.line}: a kernel cannot be traced from inside a debugger's or a TracePoint's hook"
      end

      # Called with each new value, while the user's call that it answers is on the stack.
      def produced(value)
        inner, calls = split(caller_locations.to_a)
        return if calls.empty?

        if Variables.condition?(value)
          @has_conditions = true
          @dropped[value] = UserCode.line(calls)
        end
        check(value, calls, [inner.last.base_label])
      end

      def used(value) = @dropped.delete(value)

      # The block may have rescued a refusal.
      def finish
        @refusal&.then { |refusal| raise refusal }
        line = @dropped.values.first
        raise KernelError, "#{line}: this condition is never used. #{ADVICE}" if line
      end

      private

      # Cumo's frames at the top of the stack, and then those of the user's line: Ruby's own methods, and the user's.
      def split(frames)
        inner = frames.take_while { |frame| UserCode.library?(frame.path) }
        outer = frames.drop(inner.size).first(FRAMES_OF_A_LINE)
        [inner, outer.take_while { |frame| frame.path == outer.first.path && frame.lineno == outer.first.lineno }]
      end

      def follow(event)
        return if UserCode.library?(event.path)
        return enter(event) if %i[call b_call].include?(event.event)

        inspect_frames
        @frames.pop
        value = event.return_value
        returned(event) if @frames.any? && (Variables.traced?(value) || conditions_in(value).any?)
      end

      def enter(event)
        code = Native.code_at(4) # Past itself, this method, follow and the tracer's block.
        @frames << Frame.new(@codes[code] ||= Bytecode.new(code), Variables.new(event.binding))
        Budget.check_calls(@frames.size)
        announce(@frames.last, (event.callee_id if event.event == :call))
        inspect_frames
      end

      def announce(frame, name)
        @listeners.each do |captures|
          captures.created(frame.variables.owner) if NativeCalls::CONSTRUCTORS.include?(name)
          captures.enter(frame.code, frame.variables, name)
        end
      end

      def returned(event)
        inner, calls = split(caller_locations.to_a.drop_while { |frame| UserCode.library?(frame.path) }.drop(1))
        from_block = event.event == :b_return
        return if calls.empty? || (from_block && inner.any?)

        check(event.return_value, calls, from_block ? BLOCK_CALLS : [event.callee_id.to_s])
      end

      # `names` are those by which the user's line may have called for the value.
      def check(value, calls, names)
        path = calls.first.path
        line = calls.first.lineno
        between = calls.take(calls.size - 1).map { |frame| frame.label.to_s[/[^#]*\z/] }
        refuse(path, line) if Variables.condition?(value) && between.intersect?(TESTERS)
        refuse(path, line) if tests_in(path).any? { |test| tests_result?(test, value, line, names + between) }
        inspect_frames
      end

      def tests_in(path) = @frames.map(&:code).uniq.select { |code| code.path == path }.flat_map { _1.branches.tests }

      # Ruby's own methods may pass a condition on, or an answer that they took from it.
      def tests_result?(test, value, line, names)
        return true if Variables.traced?(value) && test.line == line && names.include?(test.call)

        test.sources.any? { |step| step.line == line && names.include?(step.call) } && conditions_in(value).any?
      end

      def inspect_frames
        @frames.last(WATCHED_FRAMES).each do |frame|
          guilty = frame.code.branches.tests.find { |test| tests_variable?(test, frame.variables) }
          guilty ||= frame.code.branches.boolean_comparison if @has_conditions
          refuse(frame.code.path, guilty.line) if guilty
          note_kept(frame) unless @dropped.empty?
        end
      end

      def tests_variable?(test, variables)
        return true if test.variable && Variables.traced?(variables[test.variable])

        test.sources.filter_map(&:read).any? { |name| conditions_in(variables[name]).any? }
      end

      # A condition in a variable may be meant for other constants, and a test of it can be seen.
      def note_kept(frame)
        frame.variables.names.each do |name|
          held = frame.variables[name]
          (frame.code.mentioned.include?(name) ? conditions_in(held) : [held]).each { |value| used(value) }
        end
      end

      def conditions_in(object) = @has_conditions ? Variables.conditions_in(object) : []

      def refuse(path, line)
        refusal = @refusal ||= KernelError.new("#{path}:#{line}: #{ADVICE}")
        raise refusal
      end
    end
    private_constant :BranchGuard
  end
end
