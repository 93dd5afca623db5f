# frozen_string_literal: true

module Cumo
  module Compile
    # Follows the Ruby that runs during a trace. It tells the State what the user's code reads, and refuses the calls
    # whose answers nothing could watch, such as those of the clock, a file or Ruby's own random numbers.
    class Observer < NativeCalls
      EVENTS = %i[call b_call c_call return c_return raise].freeze
      LOADS = %i[require require_relative load].freeze
      ATTRIBUTES = %i[instance_variable_get instance_variable_set instance_variable_defined? instance_variables].freeze
      # Of what any object or Kernel can do, these reach the outside world, or state that no code names.
      IMPURE = %i[rand srand gets readline readlines open select system spawn ` exec fork test eval
                  class_variable_get].freeze
      SOURCES = [Time, Dir].freeze
      PRINTING = %i[write print puts printf << flush sync tty?].freeze
      HARMLESS = [Mutex, UnboundMethod, Encoding, Thread::Backtrace::Location, Time].freeze
      HARMLESS_MODULES = %w[GC Warning Monitor ObjectSpace::WeakMap].freeze
      # Finding a frame's code is slow. One line may hold several blocks, so its first few frames are all looked at.
      LOOKS_AT_A_LINE = 16
      CODE_DEPTH = 5 # Past code_at, code_of, enter, follow and the tracer's block.

      def initialize(state, tests)
        super(Trace, [state])
        @state = state
        @tests = tests
        @loading = 0
        @refusal = nil
        @codes = {}
        @entered = {}
        @entered.compare_by_identity
      end

      # Code that rescues a refusal goes a way that the plain block would not, so the refusal still ends the trace.
      def watch(&)
        fiber = Fiber.current
        tracer = TracePoint.new(*EVENTS) do |event|
          (event.event == :raise ? note_error(event.raised_exception) : follow(event)) if Fiber.current.equal?(fiber)
        rescue TraceError => e
          raise note_error(e)
        end
        tracer.enable(&).tap { @refusal&.then { |refusal| raise refusal } }
      end

      private

      def note_error(error) = error.tap { @refusal ||= error if error.is_a?(TraceError) }

      # A kernel that is being traced watches its own code.
      def follow(event)
        return if loading?(event) || Thread.current[:cumo_captures]
        return follow_return(event) if event.event.end_with?("return")
        return follow_builtin(event) if UserCode.library?(event.path)

        event.event == :c_call ? classify(event.self, event.method_id, event.defined_class) : enter(event)
      end

      # What a file does as it loads is no part of the block.
      def loading?(event)
        is_load = LOADS.include?(event.method_id) && [Kernel, Kernel.singleton_class].include?(event.defined_class)
        @loading += event.event.end_with?("return") ? -1 : 1 if is_load && event.event != :b_call
        @loading.positive?
      end

      def follow_return(event)
        name = event.method_id
        return @state.read_contents(event.return_value) if name == :const_get
        return @tests.made(event.self) if name == :initialize && event.defined_class == Reduced
        return if event.event != :c_return || UserCode.library?(event.path)

        @tests.answered(event.self, name, event.return_value)
      end

      # Some of Ruby's own methods are written in Ruby, and may be handed an attribute, as in then(&:rate).
      def follow_builtin(event)
        return unless event.path.start_with?("<internal:")

        name = event.method_id
        home = event.defined_class
        return attribute?(name, home) && classify(event.self, name, home) if event.event == :c_call

        unknown(name) if event.event == :call && (draw?(event.self, name) || SOURCES.any? { _1.equal?(event.self) })
      end

      def enter(event)
        code = code_of(event) or return
        name = event.callee_id if event.event == :call
        @state.created(event.self) if CONSTRUCTORS.include?(name)
        @state.enter(code, Variables.new(event.binding), name)
      end

      # Nil if it has been seen often enough with this self.
      def code_of(event)
        looks = @entered[event.self] ||= Hash.new(0)
        place = [event.event, event.path, event.lineno, event.method_id, event.defined_class]
        return if (looks[place] += 1) > (event.event == :call ? 1 : LOOKS_AT_A_LINE)
        return @codes[place] ||= Bytecode.new(KernelNative.code_at(CODE_DEPTH)) if event.event == :call

        code = KernelNative.code_at(CODE_DEPTH)
        @codes[code] ||= Bytecode.new(code)
      end

      def classify(receiver, name, home)
        return @state.read_attributes(receiver) if ATTRIBUTES.include?(name)
        return @state.read_shape(receiver) if DESCRIPTIONS.include?(name) && Variables.one_of?(receiver, [NArray])

        super
      end

      def reflect(receiver, name)
        return @state.read_class(receiver) if name == :respond_to?

        super unless Snapshot.collection?(receiver)
      end

      def draw?(receiver, name) = array?(receiver) ? false : super && !Variables.one_of?(receiver, [StandIn])
      def draw(_receiver, name, _home) = unknown(name)
      def use_array(_name, _home) = nil

      def unknown(name)
        Trace.refuse "a replay runs no Ruby, so it would not call #{name} again. Call it outside the block, and " \
                     "pass the answer as an argument. An array's rand and a Cumo::Random::Generator draw afresh"
      end

      def pure?(receiver, name, home)
        return !IMPURE.include?(name) if general?(receiver, home)

        type = type_of(receiver)
        PRINTING.include?(name) || super || Variables.plain?(type) || harmless?(receiver, type, name)
      end

      def general?(receiver, home) = Kernel.equal?(receiver) || (GENERAL.include?(home) && home != IO)

      def harmless?(receiver, type, name)
        return true if HARMLESS_MODULES.include?(type.name) || HARMLESS.any? { |other| type <= other }
        return HARMLESS_MODULES.include?(receiver.name) || Variables.plain?(receiver) if type == Module

        type.name.to_s.start_with?("Numo::") || (%i[current pass].include?(name) && [Thread, Fiber].include?(type))
      end
    end
  end
end
