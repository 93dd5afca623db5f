# frozen_string_literal: true

require_relative "aggregation"
require_relative "keys"

module Cumo
  class DataFrame
    # A frame's rows, grouped by {DataFrame#group_by}. Each result is a frame with a row for each group, ordered by the
    # keys, with null last. Aggregates skip nulls, and those of no values are null.
    class Groups
      private_class_method :new

      def initialize(frame, names)
        raise ArgumentError, "group_by needs a column" if names.empty?

        @vectors = frame.__send__(:vectors)
        @keys = frame.select(names).__send__(:vectors)
      end

      # Computes several aggregates at once.
      # @param outputs [Hash] from each new column's name to <tt>[function, column]</tt>, or to +:count+ for the rows.
      #   The functions are +:count+, +:sum+, +:mean+, +:min+ and +:max+
      # @example
      #   sales.group_by(:city).aggregate(orders: :count, total: [:sum, :price])
      def aggregate(outputs)
        outputs = Argument.mapping("the outputs", outputs)
        requests = outputs.map { |name, request| [name, Names.about(name) { parse(request) }] }
        Names.index([*@keys, *requests])
        Placement.beside(*@vectors.values) { DataFrame.new(Names.index(compute(requests))).evaluate }
      end

      # The number of rows, as +count+. With names, that of each column's values, as +name_count+.
      def count(*names) = names.empty? ? aggregate(count: :count) : each_of(:count, names)

      # The sums of these columns, or of all that are numbers, as +name_sum+. Those of integers are exact.
      # @raise [RangeError] if one does not fit 64 bits
      def sum(*names) = each_of(:sum, names)

      # The means of these columns, or of all that are numbers, as +name_mean+.
      def mean(*names) = each_of(:mean, names)

      # The least values of these columns, or of all that are numbers, as +name_min+. NaN is skipped unless all are.
      def min(*names) = each_of(:min, names)

      # The greatest values, as +name_max+. See {#min}.
      def max(*names) = each_of(:max, names)

      # Names the keys.
      def inspect = "#<#{self.class} by #{@keys.keys.map(&:inspect).join(", ")}>"

      private

      def each_of(function, names)
        names = @vectors.select { |name, vector| vector.type.number? && !@keys.key?(name) }.keys if names.empty?
        aggregate(names.flatten.to_h { |name| ["#{name}_#{function}", [function, name]] })
      end

      # The function, and the vector or nil.
      def parse(request)
        function, name, *rest = request
        return [:count, nil] if function == :count && name.nil?
        if name.nil? || rest.any?
          raise ArgumentError, "an aggregate is :count or [function, column], not #{request.inspect}"
        end

        [function, Names.fetch(@vectors, name).tap { |vector| Aggregation.check(function, vector.type) }]
      end

      def compute(requests)
        bins, bin_count, used, examples = partition
        every_row = Vector.constant(Type["bool"], 1, bins.size)
        aggregations = Hash.new { |known, vector| known[vector] = Aggregation.new(vector, bins, bin_count) } #: untyped
        totals = requests.map do |name, (function, vector)|
          [name, Names.about(name) { aggregations[vector || every_row].call(function).take(used) }]
        end
        [*@keys.transform_values { |vector| label(vector.take(examples)) }, *totals]
      end

      # The group of 0.0 and -0.0 is 0.0, whichever row stands for it.
      def label(keys) = keys.type.float? ? keys.with(Keys.signless_zero(keys)) : keys

      # Each row's bin, the number of bins, those that have rows, and a row from each.
      def partition
        vectors = @keys.values
        return [Int32.zeros(0), 1, Int64.zeros(0), Int64.zeros(0)] if vectors.fetch(0).empty?

        keys = Keys.of(vectors)
        numbers = Keys.dtype_for(keys.codes.size).new(keys.codes.size).seq
        lasts = FrameRoutines.fold(:max, numbers, keys.codes, keys.count)
        used = FrameRoutines.rows_where(lasts.ge(0))
        [keys.codes, keys.count, used, FrameRoutines.take(lasts, used)]
      end
    end
  end
end
