# frozen_string_literal: true

require "cumo"
Cumo.const_get(:ON_DEMAND).each_key { |library| Cumo.const_get(library, false) }

module Fuzz
  # Cumo's public methods, by reflection.
  module PublicMethods
    # These believe the address or handle that they are given, or give one away.
    EXEMPT = /(im|ex)port_arrow|DLPack\.(new|consume)/

    class << self
      def modules(outer = Cumo)
        inner = outer.constants(false).sort.map { |name| [outer.const_get(name), "#{outer}::#{name}"] }
        [outer, *inner.flat_map { |value, path| value.is_a?(Module) && value.name == path ? modules(value) : [] }]
      end

      # Each is an owner, :class or :instance, and a name.
      def of(owner)
        return [] if owner <= Exception

        inherited = owner.is_a?(Class) ? [%i[class new], %i[instance dup]] : []
        inherited.shift unless owner.respond_to?(:new)
        own = [:class].product(names(owner.singleton_class)) + [:instance].product(names(owner))
        (own | inherited).map { |pair| [owner, *pair] }.reject { |_, _, name| EXEMPT.match?("#{owner}.#{name}") }
      end

      # The numeric dtypes share their code, so they share their turns.
      def family(owner) = owner.name.sub(/\ACumo::(U?Int\d+|[HBSD](Float|Complex)|NArray)/, "numeric")

      def holder(owner, scope) = scope == :class ? owner.singleton_class : owner

      # As Method#parameters gives them, but a parameter without a name has the method's.
      def parameters(owner, scope, name)
        list = implementation(owner, scope, name).parameters
        list = hidden_parameters(owner, scope, name) if list == [[:rest]] && name != :new
        list.map { |kind, own| [kind, own || name] }
      end

      private

      def implementation(owner, scope, name)
        return owner.instance_method(:initialize) if name == :new && owner.method(:new).owner == Class

        method = holder(owner, scope).instance_method(name)
        method.source_location.to_s.include?("placement.rb") ? method.super_method : method
      end

      # A method in C that counts its own arguments tells how many it takes when it gets too many.
      def hidden_parameters(owner, scope, name)
        least, most = complaint(owner, scope, name)[/given 99, expected ([\d.]+)\)/, 1].to_s.split("..").map(&:to_i)
        return [[:rest], [:keyrest]] unless least

        Array.new(most || least) { |i| [i < least ? :req : :opt] }
      end

      def complaint(owner, scope, name)
        (scope == :class ? owner : owner.new(1)).public_send(name, *[nil] * 99)
        ""
      rescue StandardError => e
        e.message
      end

      def names(holder)
        holder.public_instance_methods.sort.reject do |name|
          [Object, Class, Module, Enumerable, Struct].any? { |ruby| ruby <= holder.instance_method(name).owner }
        end
      end
    end

    GROUPS = modules.flat_map { of(_1) }.group_by { |owner, *rest| [family(owner), *rest] }.values.freeze
  end
end
