# frozen_string_literal: true

module Cumo
  module Kernels
    # A Scope has copies of the instance variables of the block's own self. This lets the block and the methods of that
    # self see each other's assignments, while the block's stay out of the user's object.
    module SharedAttributes
      OWN = %i[@cumo_trace @cumo_owner].freeze

      class << self
        def of(object) = (object.instance_variables - OWN).to_h { |name| [name, object.instance_variable_get(name)] }
        def copy(attributes, object) = attributes.each { |name, value| object.instance_variable_set(name, value) }

        # Around a call of one of the owner's methods.
        def lend(scope, owner)
          original = of(owner)
          lent = owner.frozen? ? {} : differing(of(scope), original) #: Hash[Symbol, untyped]
          copy(lent, owner)
          begin
            yield
          ensure
            assigned = differing(of(owner), original.merge(lent))
            copy(assigned, scope)
            restore(owner, lent.keys - assigned.keys, original)
          end
        end

        private

        def differing(attributes, others) = attributes.reject { |name, value| value.equal?(others[name]) }

        def restore(owner, names, original)
          copy(original.slice(*names), owner)
          (names - original.keys).each { |name| owner.remove_instance_variable(name) }
        end
      end
    end
    private_constant :SharedAttributes
  end
end
