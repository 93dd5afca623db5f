# frozen_string_literal: true

module Cumo
  module Kernels
    # The local and instance variables that some of the user's code can see, by name.
    class Variables
      DEPTH = 3

      class << self
        # Whether calling its methods runs none of the user's code.
        def plain?(object, depth = DEPTH)
          case object
          when Numeric, Symbol, String, Range, true, false, nil then true
          when Module then object.name.to_s.match?(/\A(Cumo(::.*)?|Math|Float|Complex)\z/)
          when Array, Hash then depth.positive? && object.to_a.all? { |item| plain?(item, depth - 1) }
          else false
          end
        end

        # Unlike is_a?, it serves for every object.
        def one_of?(object, patterns) = patterns.any? { _1 === object } # rubocop:disable Style/CaseEquality

        def class_of(object) = Kernel.instance_method(:class).bind_call(object)

        # What the object is, with the methods that it alone has.
        def ancestry(object)
          type = ObjectSpace.internal_class_of(object)
          type.singleton_class? ? type.ancestors + type.instance_methods(false) : type.ancestors
        end

        def traced?(object) = one_of?(object, [Value])
        def condition?(object) = traced?(object) && object.dtype == Bit

        def conditions_in(object, depth = DEPTH)
          return [object] if condition?(object)

          depth.positive? ? parts(object).flat_map { |part| conditions_in(part, depth - 1) } : []
        end

        # What the user's code keeps in an object.
        def parts(object)
          case object
          when Hash then object.keys + object.values
          when Array, ::Struct then object.to_a
          else attributes(object).values
          end
        end

        # The instance variables of an object that is not the tracer's own, by name.
        def attributes(object)
          return {} if !one_of?(object, [Kernel]) || one_of?(object, [Value, Scope, Trace, Module])

          object.instance_variables.to_h { |name| [name, object.instance_variable_get(name)] }
        end
      end

      attr_reader :binding

      def initialize(binding)
        @binding = binding
      end

      def owner = @binding.receiver

      def names
        of_owner = Kernel.instance_method(:instance_variables).bind_call(owner)
        (@binding.local_variables + of_owner).map(&:to_s).grep_v(/\A_\d\z/)
      end

      # The names come from Ruby's own tables.
      def [](name)
        return local(name) unless name.start_with?("@", "$")

        is_attribute = !name.start_with?("@@", "$") && Variables.one_of?(owner, [Kernel])
        is_attribute ? owner.instance_variable_get(name) : @binding.eval(name)
      end

      # A lambda that gives what a global, a class variable or a constant holds.
      def global_reader(name)
        @binding.eval("-> { #{name} if defined?(#{name}) }", __FILE__, __LINE__) # -> { PI if defined?(PI) }
      end

      # For the last match, which is copied so that an equal one counts as the same.
      def match_reader = @binding.eval("-> { [$~.regexp.source, $~.string, $`, $~.to_a] if $~ }", __FILE__, __LINE__)

      # For whether a name is defined. An instance variable is the `holder`'s.
      def definition_reader(name, holder)
        test = Kernel.instance_method(:instance_variable_defined?)
        return -> { test.bind_call(holder, name) } if name.match?(/\A@[^@]/)

        @binding.eval("-> { defined?(#{name}) }", __FILE__, __LINE__) # -> { defined?(PI) }
      end

      # Nil if there is none.
      def constant(name)
        @binding.eval("#{name} if defined?(#{name})", __FILE__, __LINE__) # PI if defined?(PI)
      end

      def []=(name, value)
        if name.start_with?("@")
          owner.instance_variable_set(name, value)
        else
          @binding.local_variable_set(name, value)
        end
      end

      private

      # From Ruby 4.0, _1 and `it` are not local variables.
      def local(name)
        implicit = name[/\A_[1-9]\z|(?<=<)it/] if @binding.respond_to?(:implicit_parameter_get)
        implicit ? @binding.send(:implicit_parameter_get, implicit) : @binding.local_variable_get(name)
      end
    end
    private_constant :Variables
  end
end
