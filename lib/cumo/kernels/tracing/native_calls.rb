# frozen_string_literal: true

require_relative "snapshot"

module Cumo
  module Kernels
    # Tells a trace's Captures what the methods that have no Ruby code of the user's read: attributes, arrays, or
    # something unknown. Whatever is not listed here counts as unknown, which costs time but never gives a stale value.
    class NativeCalls
      TRACER = File.dirname(__FILE__, 2).freeze
      SCOPE = "#{__dir__}/scope.rb".freeze

      # These compute from their receiver and arguments, whose contents are watched already.
      PURE = [Numeric, Symbol, String, Array, Hash, Range, ::Struct, Enumerator, Enumerator::Yielder, Proc, Method,
              Regexp, MatchData, Exception, NilClass, TrueClass, FalseClass, TracePoint, *Snapshot::OPAQUE].freeze
      # Any object's, a module's and Kernel's. Printing changes nothing that a kernel can read.
      PURE_METHODS = %i[! != == === <=> < <= > >= between? clamp equal? eql? hash class nil? is_a? kind_of? instance_of?
                        respond_to_missing? freeze initialize_dup initialize_clone itself then yield_self tap send
                        __send__ public_send method instance_exec lambda proc loop block_given? catch throw raise
                        enum_for to_enum Array Complex Float Integer Rational String format sprintf name to_s allocate p
                        print printf puts warn write flush].freeze
      # These read an object's state without naming it in any code.
      REFLECTIONS = %i[respond_to? frozen? dup clone inspect instance_eval instance_variable_get
                       instance_variable_defined? instance_variables].freeze
      GENERAL = [Kernel, BasicObject, Module, Class, Comparable, IO].freeze
      CLASS_TESTS = %i[is_a? kind_of?].freeze
      CONSTRUCTORS = %i[initialize initialize_copy].freeze
      # What these say of an array is watched with its shape.
      DESCRIPTIONS = %i[shape size length total ndim rank empty?].freeze
      DRAWS = %i[rand rand_norm sample shuffle shuffle! next].freeze
      QUEUEING = %i[pop shift push << []= gets].freeze

      # `listeners` is the trace's list of Captures, in which each open loop has one after the kernel's.
      def initialize(trace, listeners)
        @trace = trace
        @listeners = listeners
      end

      def watch(&)
        thread = Thread.current
        TracePoint.new(:call, :c_call) { |event| follow(event) if Thread.current.equal?(thread) }.enable(&)
      end

      private

      def tell(message, *arguments) = @listeners.each { |captures| captures.public_send(message, *arguments) }

      def follow(event)
        return tell(:read_unknown) if Variables.one_of?(event.self, [Function]) # A kernel runs on arrays.

        is_native = tracer?(event) ? forwarded?(event) : !user_method?(event)
        classify(event.self, event.method_id, event.defined_class) if is_native
      end

      def tracer?(event) = event.path.start_with?(TRACER, "#{UserCode::LIBRARY}user_code.rb")
      def user_method?(event) = event.event == :call && !UserCode.library?(event.path)

      # A Scope passes what it lacks on to the block's own self.
      def forwarded?(event) = event.path == SCOPE && event.event == :c_call && event.defined_class != Kernel

      def classify(receiver, name, home)
        return tell(:created, receiver) if CONSTRUCTORS.include?(name)
        return draw(receiver, name, home) if draw?(receiver, name)
        return tell(:call_attribute, receiver, name) if attribute?(name, home)
        return test_class(receiver, name) if class_test?(name, home)
        return reflect(receiver, name) if reflection?(name, home)
        return use_array(name, home) if array?(receiver)

        unknown(name) unless pure?(receiver, name, home)
      end

      def reflection?(name, home) = REFLECTIONS.include?(name) && GENERAL.include?(home)
      def class_test?(name, home) = home == Module ? name == :=== : home == Kernel && CLASS_TESTS.include?(name)

      # No object changes its class, but any may gain a module.
      def test_class(receiver, name)
        return tell(:read_class, receiver) unless name == :===

        tell(:read_classes) unless receiver.is_a?(Class)
      end

      def reflect(receiver, name)
        return unknown(name) if name.start_with?("instance_variable")
        return if Variables.traced?(receiver) || Variables.plain?(receiver, 0) || Variables.one_of?(receiver, [NArray])

        case name
        when :respond_to? then unknown(name) unless pure_type?(receiver) # The event does not tell to what.
        when :frozen? then tell(:read_frozen, receiver)
        else tell(:read_attributes, receiver)
        end
      end

      def draw?(receiver, name) = DRAWS.include?(name) && !Variables.one_of?(receiver, [Integer, String, Symbol])

      def draw(receiver, name, home)
        is_global = name == :rand && (home == Kernel || Kernel.equal?(receiver) || ::Random.equal?(receiver))
        is_global ? @trace.refuse(Scope::RANDOM) : unknown(name)
      end

      def unknown(name)
        is_repeated = @trace.loops.any? && (DRAWS + QUEUEING).include?(name)
        @trace.refuse "repeat would call #{name} once, during the trace, and not in each round" if is_repeated
        tell(:read_unknown)
      end

      # Of the methods that Ruby runs as C, only an attribute's has a line.
      def attribute?(name, home)
        path, = home.instance_method(name).source_location
        path && !UserCode.library?(path)
      rescue NameError
        false
      end

      def array?(receiver) = NMath.equal?(receiver) || type_of(receiver) <= NArray
      def type_of(receiver) = Variables.one_of?(receiver, [Class]) ? receiver : Variables.class_of(receiver)

      # The methods of every object and class, such as `class` and a dtype's `==`, read no elements.
      def use_array(name, home) = DESCRIPTIONS.include?(name) || GENERAL.include?(home) || tell(:read_arrays)

      def pure?(receiver, name, home)
        return true if PURE_METHODS.include?(name) && GENERAL.include?(home)
        return false if [Kernel, Module].include?(home)

        home == Enumerable || (home == Class && name == :new) || Math.equal?(receiver) || pure_type?(receiver)
      end

      def pure_type?(receiver) = type_of(receiver).ancestors.intersect?(PURE)
    end
    private_constant :NativeCalls
  end
end
