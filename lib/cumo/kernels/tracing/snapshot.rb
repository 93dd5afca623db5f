# frozen_string_literal: true

module Cumo
  module Kernels
    # Copies what an object holds now, for Native.same? to compare with later.
    module Snapshot
      # The classes that later Rubies write in C, and whose contents only a method shows. A Set was Ruby before 4.0.
      OPAQUE = { Data: "3.2", Set: "4.0" }.select { |_, since| since <= RUBY_VERSION }
                                          .keys.map { |name| Object.const_get(name) }.freeze

      class << self
        def collection?(object) = Variables.one_of?(object, [Array, Hash, ::Struct, String])

        # What gives the contents of such an object, or nil for any other.
        def contents_reader(object)
          type = OPAQUE.find { |opaque| Variables.one_of?(object, [opaque]) }
          type&.instance_method(type.include?(Enumerable) ? :to_a : :to_h)&.bind(object)
        end

        # Collections are copied at every depth, unless they cannot change. It yields every other object in them.
        def of(object, seen = nil, &)
          return object.frozen? ? object : object.dup if Variables.one_of?(object, [String])

          seen ||= {} #: Hash[untyped, untyped]
          seen.compare_by_identity
          return object if seen.key?(object)
          return copy(seen[object] = object, seen, &) if collection?(object)

          yield object
          object
        end

        # Nil if it has none to read.
        def elements(array)
          array.to_binary
        rescue RuntimeError
          nil
        end

        # Each key or position, with what is there.
        def parts_of(whole) = whole.is_a?(Hash) ? whole.to_a : [*0...whole.size].zip(whole.to_a)

        private

        def copy(collection, seen, &visit)
          copy = collection.frozen? ? collection : collection.dup
          parts_of(collection).each do |place, part|
            of(place, seen, &visit)
            copied = of(part, seen, &visit)
            next if copied.equal?(part)

            copy = copy.dup if copy.frozen?
            copy[place] = copied
          end
          copy
        end
      end
    end
    private_constant :Snapshot
  end
end
