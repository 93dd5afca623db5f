# frozen_string_literal: true

require_relative "field"

module Cumo
  module Data
    # Runs passes over settled sources. Each kind of rows has +fields+, and +open+, whose result gives its part of
    # each batch by +take+ until +close+.
    class Epoch
      def initialize(sources, count, schedule, chosen: nil, recipe: nil)
        @sources = sources
        @count = count
        @steps = schedule.steps
        @plan = schedule.to_a
        @recipe = recipe
        @streamed = sources.grep(StoredRows)
        @chosen = Int64.cast(chosen).to_binary if chosen && @streamed.any?
        @results = sources.flat_map(&:fields)
        @results[0] = recipe.result if recipe
        @booleans = @results.each_index.select { |column| @results.fetch(column).dtype == Bit }
      end

      def each(shuffle: false, seed: 0, number: 0)
        feed = Feed.create(@count, shuffle, seed, number, @plan)
        taps = [] #: Array[_Tap]
        moments = @recipe&.moments
        begin
          describe(feed) { |tap| taps << tap }
          @steps.times { yield batch(feed.take(taps.flat_map(&:take), moments)) }
        ensure
          close(feed, taps)
        end
      end

      private

      def describe(feed)
        @chosen&.then { |rows| feed.choose_rows(rows) }
        @recipe&.describe_to(feed)
        @sources.reduce(0) do |column, source|
          source.fields.each.with_index(column) do |field, own|
            shape = [0] + @results.fetch(own).shape
            feed.add_column(field.stored_dtype, field.bytes, shape, !source.is_a?(ResidentRows))
          end
          yield Placement.beside(*residents) { source.open(feed, column, @steps) }
          column + source.fields.size
        end
      end

      def residents = @sources.flat_map { |source| source.is_a?(ResidentRows) ? source.take : [] }

      # A second Ctrl-C must not leave the threads behind.
      def close(feed, taps)
        Thread.handle_interrupt(Object => :never) do # steep:ignore UnexpectedBlockGiven
          taps.each(&:close)
          feed.close
        end
      end

      def batch(arrays)
        @streamed.each(&:check_unchanged)
        @booleans.each { |column| arrays[column] = arrays.fetch(column).ne(0) }
        arrays.size == 1 ? arrays.first : arrays
      end
    end
    private_constant :Epoch
  end
end
