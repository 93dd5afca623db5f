# frozen_string_literal: true

require "objspace"

module Cumo
  module Kernels
    # The part of Captures that watches which methods and modules an object has.
    module MethodWatches
      # Another method may come to shadow the attribute's.
      def call_attribute(object, name)
        read_attribute(object, "@#{name.name.chomp("=")}")
        watch_method(object, name)
      end

      # As is_a? does, whose answer `extend` changes.
      def read_class(object)
        return if Variables.one_of?(object, [Numeric, Symbol, NArray, Value, Scope, nil, true, false])
        return if @in_round || noted?(object, :created) || !first?(object, :class)

        watch("the modules of a #{Variables.class_of(object)}", -> { Variables.ancestry(object) })
      end

      # As a module's === does, whose operand is not known.
      def read_classes
        @reads_classes = true
        read_class(@objects.pop) until @objects.empty?
      end

      private

      def watch_method(owner, name)
        watch_definition(owner, name) if !@in_round && !noted?(owner, :created) && first?(owner, "#{name}()")
      end

      def watch_definition(owner, name)
        @watches << Captures::Watch.new(name, owner, name, nil).tap { |watch| watch.held = Native.read(watch) }
      rescue NameError
        nil # A refinement's method has no name outside it.
      end

      def reach_class(object) = @reads_classes ? read_class(object) : @objects << object
    end
    private_constant :MethodWatches
  end
end
