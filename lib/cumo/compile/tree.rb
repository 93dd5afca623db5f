# frozen_string_literal: true

module Cumo
  module Compile
    # Arrays, Hashes and Structs inside each other. Their leaves come in the order that Native.inputs finds them.
    module Tree
      DEEPEST = 64

      class << self
        # A copy, with what the block gives for each leaf. A collection for which `is_leaf` holds counts as one.
        def map(tree, is_leaf = nil, depth = 0, &)
          return yield tree if !Variables.one_of?(tree, [Array, Hash, ::Struct]) || is_leaf&.call(tree)
          raise ArgumentError, "collections are nested more than #{DEEPEST} deep" if depth > DEEPEST

          replace_parts(tree.dup) { |part| map(part, is_leaf, depth + 1, &) }
        end

        # The keys and positions that lead to each collection of that type.
        def paths(tree, type, path = [])
          return [] unless Variables.one_of?(tree, [Array, Hash, ::Struct])

          inner = Snapshot.parts_of(tree).flat_map { |place, part| paths(part, type, [*path, place]) }
          tree.is_a?(type) ? [path, *inner] : inner
        end

        def replace_parts(collection, &)
          case collection
          when Array then collection.map!(&)
          when Hash then collection.transform_values!(&)
          else collection.tap { collection.to_a.each_with_index { |part, at| collection[at] = yield part } }
          end
        end
      end
    end
  end
end
