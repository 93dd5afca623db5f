# frozen_string_literal: true

require_relative "bytecode"
require_relative "method_watches"
require_relative "snapshot"
require_relative "variables"

module Cumo
  module Kernels
    # The state from outside that traced code reads, and what it held before. That is each variable and constant that
    # the code names, with the contents of collections and small arrays, and each method that it runs.
    class Captures
      include MethodWatches

      # The `holder` is a lambda, or has the local variable, instance variable or method that `key` names.
      Watch = ::Struct.new(:name, :holder, :key, :held)

      LARGEST_ARRAY = 4096 # Every call compares this many elements.

      # For a loop, `in_round` leaves out the variables of closures that the round itself may have made.
      def initialize(in_round: false)
        @in_round = in_round
        @watches = []
        @volatile = @reads_arrays = @reads_classes = false
        @objects = []
        @arrays = []
        @modules = []
        @constant_names = []
        @noted = {}
        @noted.compare_by_identity
      end

      def changed? = @volatile || !Native.unchanged?(@watches)
      def changes = @watches.reject { |watch| Native.unchanged?([watch]) }

      # A value that a trace has left in a variable is of no use to the next. Any other change that it has made, such
      # as a shift from an Array, makes the next call trace again.
      def accept_values
        changes.each { |watch| Native.read(watch).then { |now| watch.held = now if Variables.traced?(now) } }
      end

      # A copy that stays as the object is now. What it refers to is watched too.
      def snapshot(object) = Snapshot.of(object) { |part| reach(part) }

      def follow(block)
        code = Bytecode.of(block) if first?(block, :block)
        return unless code

        variables = Variables.new(block.binding)
        watch_locals(code, variables)
        watch_match(code, variables)
        read_code(code, variables, variables.owner)
      end

      # A block or a method, by that `name`, begins.
      def enter(code, variables, name)
        owner = variables.owner
        owner = owner.instance_variable_get(:@cumo_owner) if !@in_round && Variables.one_of?(owner, [Scope])
        watch_locals(code, variables) unless @in_round || noted?(code.identity, :code)
        read_code(code, variables, owner)
        return unless name

        watch_match(code, variables) if code.block?
        watch_method(owner, name)
      end

      # The trace has made the object, so what it holds does not come from outside.
      def created(object) = note(object, :created)

      def read_attribute(object, name)
        return if noted?(object, :created) || !first?(object, name)

        label = Variables.one_of?(object, [Scope]) ? name : "#{name} of #{Variables.class_of(object)}"
        watch(label, object, name.to_sym)
      end

      # As a copy of the object does.
      def read_attributes(object)
        return if noted?(object, :created) || !first?(object, :attributes)

        watch("the attributes of #{Variables.class_of(object)}", -> { Variables.attributes(object) })
      end

      def read_frozen(object)
        return if noted?(object, :created) || !first?(object, :frozen?)

        test = Kernel.instance_method(:frozen?).bind(object)
        watch("frozen?", -> { test.call })
      end

      # Which of them is not known, since an array may be a method's argument.
      def read_arrays
        @arrays.each { |array| watch_elements(array) } unless @reads_arrays
        @reads_arrays = true
      end

      # The trace has read something that cannot be watched, such as the clock.
      def read_unknown = @volatile = true

      private

      def noted?(object, aspect) = @noted.key?(object) && @noted[object].include?(aspect)
      def note(object, aspect) = (@noted[object] ||= []) << aspect
      def first?(object, aspect) = !noted?(object, aspect) && note(object, aspect).any?

      def watch(name, holder, key = nil)
        watch = Watch.new(name, holder, key, nil)
        watch.held = snapshot(Native.read(watch))
        @watches << watch
        watch
      end

      def watch_locals(code, variables)
        (locals_of(code) & variables.names).each { |name| watch(name, variables.binding, name.to_sym) }
      end

      def locals_of(code) = code.captured(counters: @in_round)

      # A block shares $~ with the code around it, whereas a method starts with none.
      def watch_match(code, variables)
        watch("$~", variables.match_reader) if code.reads_match? && !@in_round && first?(code.identity, :match)
      end

      def watch_definitions(code, variables, owner)
        read_unknown if code.tests_methods?
        code.tested_names.each do |name|
          holder = name.match?(/\A@[^@]/) ? owner : code.identity
          next if noted?(holder, :created) || !first?(holder, "defined?(#{name})")

          watch(name, variables.definition_reader(name, owner))
        end
      end

      def read_code(code, variables, owner)
        watch_definitions(code, variables, owner)
        code.mentioned.grep(/\A@/).each { |name| read_attribute(owner, name) }
        read_owner(owner) unless noted?(owner, :created)
        return if noted?(code.identity, :code)

        code.family.each { |identity| first?(identity, :code) }
        code.globals.each { |name| watch(name, variables.global_reader(name)) }
        read_constants(code, variables)
      end

      def read_owner(owner)
        return unless first?(owner, :owner)

        reach_class(owner)
        watch("self", -> { owner }) if Snapshot.collection?(owner)
        reach_array(owner) if Variables.one_of?(owner, [NArray])
        reach(Variables.one_of?(owner, [Module]) ? owner : Variables.class_of(owner))
      end

      # Any name may also be looked up in any module, as in settings::RATE.
      def read_constants(code, variables)
        code.constants.each do |name|
          constant = variables.constant(name)
          is_scoped = Variables.one_of?(constant, [nil]) && code.scoped_constants.include?(name)
          watch(name, variables.global_reader(name)) unless is_scoped || fixed?(constant)
        end
        @constant_names |= code.scoped_constants
        @modules.product(@constant_names).each { |holder, name| watch_constant(holder, name) }
      end

      def fixed?(constant) = Variables.one_of?(constant, [Module]) && Variables.plain?(constant)

      def watch_constant(holder, name)
        return unless first?(holder, name) && holder.const_defined?(name) && !fixed?(holder.const_get(name))

        watch(name, -> { holder.const_get(name) if holder.const_defined?(name) })
      end

      def reach(object)
        case object
        when Proc then follow(object)
        when Elementwise then follow(object.send(:block))
        when Method then read_owner(object.receiver)
        when NArray then reach_array(object)
        when Module then reach_module(object)
        when Enumerator then read_unknown unless object.is_a?(Enumerator::ArithmeticSequence)
        else reach_contents(object)
        end
      end

      def reach_contents(object)
        reach_class(object)
        reader = Snapshot.contents_reader(object)
        watch("the contents of a #{Variables.class_of(object)}", reader.to_proc) if reader && first?(object, :contents)
      end

      def reach_module(holder)
        return if Variables.plain?(holder) || !first?(holder, :module)

        @modules << holder
        @constant_names.each { |name| watch_constant(holder, name) }
      end

      def reach_array(array)
        return unless first?(array, :array)

        @arrays << array
        watch("an array's shape", -> { array.shape })
        watch_elements(array) if @reads_arrays
      end

      def watch_elements(array)
        return read_unknown if array.size > LARGEST_ARRAY || array.is_a?(RObject)

        watch("an array's elements", -> { Snapshot.elements(array) })
      end
    end
    private_constant :Captures
  end
end
