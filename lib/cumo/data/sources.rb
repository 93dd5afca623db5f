# frozen_string_literal: true

require_relative "object_rows"
require_relative "stored_rows"

module Cumo
  module Data
    # What a loader was given, as rows of equal number, of which some classes may be chosen.
    class Sources
      # The indices of the chosen samples, or nil for all.
      attr_reader :chosen

      def initialize(sources, classes:, labels:, resident:)
        raise ArgumentError, "labels: is for choosing classes:, which is missing" if labels && !classes

        @resident = resident
        @rows = flatten(sources).map { |source| rows_of(source) }
        labels = labels ? rows_of(labels) : @rows.fetch(-1)
        check_sizes([*@rows, labels].map(&:size))
        @chosen = choose(labels, Array(NArray.send(:bounded, classes))) if classes
      end

      def count = chosen&.size || @rows.fetch(0).size

      # Reads what is to stay on the device.
      def settle
        settled = @rows.map { |rows| rows.settle(chosen, @resident) }
        fields = settled.flat_map(&:fields)
        empty = fields.find { |field| field.elements.zero? }
        raise ArgumentError, "the samples are empty: #{empty}" if empty
        return settled if fields.size <= Feed::MOST_COLUMNS

        raise ArgumentError, "a sample has at most #{Feed::MOST_COLUMNS} arrays, not #{fields.size}"
      end

      private

      # Data.cifar10 gives an Array of sources.
      def flatten(sources)
        raise ArgumentError, "a loader needs at least one source" if sources.empty?

        sources.flat_map { |source| list_of?(FileSource, source) ? source : [source] }
      end

      def list_of?(type, source) = source.is_a?(Array) && source.any? && source.all?(type)

      def rows_of(source)
        return source.send(:rows) if source.is_a?(FileSource)
        return file_rows(source) if source.is_a?(String) || source.respond_to?(:to_path)
        return array_rows(source) if array?(source)
        return array_rows(NArray.cast(source)) if list_of?(Numeric, source)

        object_rows(source)
      end

      def array?(source) = source.is_a?(NArray) || source.class.ancestors.any? { _1.name == "Numo::NArray" }

      def file_rows(path) = (File.extname(path).casecmp?(".npy") ? NpyFile : IdxFile).rows(path)

      def array_rows(array)
        raise ArgumentError, "an array of no dimensions has no samples" if array.ndim.zero?

        field = Field.of_rows(array)
        stays = array.is_a?(NArray) || (@resident.nil? ? array.byte_size <= Feed.room : @resident)
        return StoredRows.spill(array, array.class.to_s) unless stays

        ResidentRows.new([field], [Files::Elements.array(NumoBridge.import(array))])
      end

      def object_rows(source)
        return ObjectRows.new(source) if !source.is_a?(Numeric) && source.respond_to?(:size) && source.respond_to?(:[])

        raise TypeError, "a source is an array, a file, or an object with size and [], not #{Files.quote(source)}"
      end

      def check_sizes(sizes)
        raise ArgumentError, "the sources differ in size: #{sizes.uniq.join(" and ")} samples" if sizes.uniq.size > 1
        raise ArgumentError, "the sources hold no samples" if sizes.include?(0)
      end

      def choose(rows, classes)
        if rows.is_a?(ObjectRows) || rows.fields.fetch(0).elements != 1
          raise ArgumentError, "classes: needs an array or a file with one number for each sample, as the last " \
                               "source or as labels:"
        end

        wanted = classes.map { |label| Check.integer("a class", label, Int64::MIN..Int64::MAX) }
        chosen = matches(rows.read, wanted) if wanted.any?
        return chosen if chosen && !chosen.empty?

        raise ArgumentError, "no sample is of the classes #{Files.quote(wanted)}"
      end

      # Compared in a narrow float, neighbouring classes would round to one.
      def matches(labels, classes)
        column = labels.reshape(labels.size, 1)
        column = DFloat.cast(column) if [HFloat, BFloat, SFloat].any? { |dtype| labels.is_a?(dtype) }
        column.eq(Int64.cast(classes)).any?(axis: 1, keepdims: true).where
      end
    end
    private_constant :Sources
  end
end
