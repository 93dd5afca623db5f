# frozen_string_literal: true

module Cumo
  module Compile
    # The Ruby state that a compiled block reads or assigns. A replay runs no Ruby, so the block may not change it, and
    # a change between calls needs another trace. The elements of Cumo's arrays are the engine's concern.
    class State < Captures
      # Every call compares this many items, at most.
      MOST_ITEMS = 100_000
      NAMED_CHANGES = 3

      attr_reader :watches

      # Its elements are out of the engine's sight.
      def self.foreign_array?(object)
        Variables.class_of(object).ancestors.any? { |type| type == RObject || type.name == "Numo::NArray" }
      end

      # `line` is where the block begins.
      def initialize(line)
        super()
        @line = line
        @items = 0
        @originals = []
        @given = []
        @contents = {}
        @outside = {}
        @copies = {}
        [@contents, @outside, @copies].each(&:compare_by_identity)
      end

      # The copies that the block gets of its arguments are watched until it ends.
      def take(block, arguments, constants)
        @given << [arguments, Snapshot.of(arguments) { |leaf| reach(leaf) unless argument?(leaf) }]
        Tree.map(arguments, ->(copy) { !(@copies[copy] = true) }) { nil }
        @given << [constants, snapshot(constants)]
        follow(block)
      end

      def outside?(object) = @outside.key?(object)
      def outside_arrays = @outside.keys.grep(NArray)

      def snapshot(object)
        keep_contents(object)
        super
      end

      def read_attribute(object, name)
        check_attributes(object)
        super
      end

      def read_attributes(object)
        check_attributes(object)
        return if noted?(object, :created) || !first?(object, :attributes)

        names = Kernel.instance_method(:instance_variables).bind(object)
        watch("the instance variables of #{Variables.class_of(object)}", names.to_proc)
        names.call.each { |name| read_attribute(object, name.name) }
      end

      def read_shape(array) = outside?(array) && first?(array, :shape) && watch("an array's shape", -> { array.shape })

      # For an object that no variable of the block's leads to.
      def read_contents(object)
        return reach(object) unless Snapshot.collection?(object)

        watch("the contents of a #{Variables.class_of(object)}", -> { object }) unless outside?(object)
      end

      def check
        changed = changes
        refuse_changes(changed) if changed.any?
        return if @given.all? { |now, before| KernelNative.same?(now, before) }

        Trace.refuse("the block changes a collection among its arguments, and a replay would not. " \
                     "Write into the arrays with store or inplace, or give new ones back", @line)
      end

      # Puts back what the block has changed, but for globals and constants.
      def restore
        @originals.each { |watch, original| assign(watch, original) unless original.equal?(KernelNative.read(watch)) }
        @contents.each { |collection, parts| refill(collection, parts) unless KernelNative.same?(collection, parts) }
      end

      private

      def argument?(leaf) = Variables.one_of?(leaf, [NArray, StandIn])

      def watch(name, holder, key = nil)
        watch = super
        @originals << [watch, KernelNative.read(watch)] if key
        watch
      end

      def assign(watch, value)
        holder = watch.holder
        return holder.local_variable_set(watch.key, value) if Variables.one_of?(holder, [Binding])

        Kernel.instance_method(:instance_variable_set).bind_call(holder, watch.key, value)
      end

      def refill(collection, parts)
        return collection.replace(parts) unless collection.is_a?(::Struct)

        parts.each_pair { |name, part| collection[name] = part }
      end

      def keep_contents(object)
        return if !Snapshot.collection?(object) || outside?(object)

        @outside[object] = true
        @contents[object] = object.dup unless object.frozen?
        return if object.is_a?(String)

        count(object.size) unless object.frozen?
        (object.is_a?(Hash) ? object.values : object.to_a).each { |part| keep_contents(part) }
      end

      def count(items)
        return if (@items += items) <= MOST_ITEMS

        Trace.refuse("the block reaches Ruby collections of more than #{MOST_ITEMS} items, which every call would " \
                     "have to compare. Freeze them, or pass the part that it needs as an argument", @line)
      end

      def locals_of(code) = code.captured(counters: true) | code.assigned_outside

      # Objects of one class share their methods, until one is given a singleton class.
      def watch_method(owner, name)
        return watch_definition(owner, name) if first?(ObjectSpace.internal_class_of(owner), "#{name}()")
        return unless outside?(owner) && first?(owner, :singleton)

        watch("the methods of a #{Variables.class_of(owner)}", -> { ObjectSpace.internal_class_of(owner) })
      end

      def check_attributes(object)
        return unless @copies.key?(object) || (Variables.one_of?(object, [NArray]) && !outside?(object))

        Trace.refuse "the instance variables of a #{Variables.class_of(object)} that is an argument, or is computed, " \
                     "are no part of a trace. Pass their values as arguments"
      end

      def read_owner(owner)
        @outside[owner] = true unless Snapshot.collection?(owner) || Variables.one_of?(owner, [NArray])
        super unless Variables.one_of?(owner, [NArray])
      end

      def reach(object)
        @outside[object] = true
        return follow(object.send(:block)) if Variables.one_of?(object, [Compiled])
        return reach_foreign(object) if State.foreign_array?(object)
        return reach_hidden(object) if opaque?(object)

        # A kernel watches its own state, and the engine its arrays.
        super unless Variables.one_of?(object, [Kernels::Elementwise, NArray])
      end

      def opaque?(object)
        Variables.one_of?(object, [Enumerator]) || (Variables.one_of?(object, [Proc]) && !object.source_location)
      end

      # Only the collector knows what an Enumerator goes through, or what a curried or composed Proc is made of.
      def reach_hidden(object, depth = 0)
        return unless first?(object, :hidden)

        ObjectSpace.reachable_objects_from(object).to_a.each do |part|
          is_internal = Variables.one_of?(part, [ObjectSpace::InternalObjectWrapper])
          is_internal ? depth.zero? && reach_hidden(part, 1) : Variables.one_of?(part, [Module]) || read_contents(part)
        end
      end

      def reach_foreign(array)
        watch("the elements of a #{array.class}", -> { array.to_a }) if first?(array, :elements)
      end

      def refuse_changes(changed)
        names = changed.map(&:name).uniq.first(NAMED_CHANGES).join(", ")
        cures = changed.map { |watch| cure_for(watch) }.uniq.join(". ")
        Trace.refuse("the block changes #{names}, and a replay, which runs no Ruby, would not. #{cures}", @line)
      end

      def cure_for(watch)
        keeps_array = false
        Snapshot.of(KernelNative.read(watch)) do |part|
          keeps_array ||= Variables.one_of?(part, [NArray, Reduced]) && !outside?(part)
        end
        return "Change Ruby state outside the block, and pass a number that changes as an argument" unless keeps_array

        "An array that is made in the block leaves it only as a result: give it back, or write into an array from " \
          "outside with store or inplace. A variable of the block's own needs a name that is not in use outside"
      end
    end
  end
end
