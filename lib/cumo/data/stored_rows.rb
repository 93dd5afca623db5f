# frozen_string_literal: true

require "tempfile"
require_relative "epoch"
require_relative "resident_rows"
require_relative "schedule"

module Cumo
  module Data
    # Samples of one field that lie in files, which threads read ahead.
    class StoredRows
      READ_BYTES = 2 << 20

      # The rows of one file: how many, where the first starts, and how far apart they are.
      Segment = ::Struct.new(:file, :name, :rows, :offset, :stride)

      attr_reader :fields

      class << self
        # Yields the open file, which stays open if the block succeeds. Opening a pipe would otherwise wait for ever.
        def opening(path)
          name = File.path(path)
          file = File.new(name, File::RDONLY | File::NONBLOCK).binmode
          closing_on_failure(file) do
            raise Errno::EISDIR, name if file.stat.directory?

            Files.naming(name) do
              raise FileFormatError, "this is a pipe or a device: copy its data to a file" unless file.stat.file?

              yield file, name
            end
          end
        end

        # A file with no name, which the block fills.
        def scratch
          file = Tempfile.create("cumo-data", binmode: true)
          closing_on_failure(file) do
            File.unlink(file.path)
            yield file
            file.flush
          end
        end

        # One array that fills a file from +offset+ on.
        def dense(file, name, dtype, shape, offset: 0, swapped: false)
          raise FileFormatError, "it holds a single number, not samples" if shape.empty?

          field = Field.new(dtype, shape.drop(1))
          new(field, [Segment.new(file, name, shape.fetch(0), offset, field.bytes)], swapped:)
        end

        # Moves a Cumo or Numo array to a file, a piece at a time.
        def spill(array, name)
          file = scratch do |io|
            Files::Elements.each_piece(array, READ_BYTES) do |piece|
              Files::Elements.each_string(Files::Elements.array(NumoBridge.import(piece))) { io.write(_1) }
            end
          end
          dense(file, name, Field.of_rows(array).dtype, array.shape)
        end

        private

        def closing_on_failure(file)
          yield
        rescue StandardError
          file.close
          raise
        end
      end

      def initialize(field, segments, swapped: false)
        @fields = [field]
        @segments = segments
        # Nobody else can write to a file that has no name.
        @modified = segments.reject { |part| part.file.stat.nlink.zero? }.map { |part| [part, part.file.mtime] }
        parts = [SComplex, DComplex].include?(field.dtype) ? 2 : 1
        @swapped_bytes = swapped ? Files::Elements.width(field.dtype) / parts : 1
      end

      def size = @segments.sum(&:rows)

      # All rows, or the chosen ones, in one array.
      def read(chosen = nil)
        field = fields.fetch(0)
        count = chosen&.size || size
        whole = field.dtype.send(:blank, [count, *field.shape])
        fill(whole, chosen) unless whole.empty?
        whole
      end

      def settle(chosen, resident)
        fits = resident.nil? ? (chosen&.size || size) * fields.fetch(0).bytes <= Feed.room : resident
        fits ? ResidentRows.new(fields, [read(chosen)]).settle(nil, true) : self
      rescue CUDA::OutOfMemoryError
        resident ? raise : self # Other processes may hold much of the card.
      end

      def open(feed, column, _steps)
        first = 0
        layout = @segments.map { |part| [part.file.fileno, (first += part.rows) - part.rows, part.offset, part.stride] }
        feed.stream_column(column, @swapped_bytes, layout, @segments.map(&:name))
        self
      end

      def take = [nil]

      def check_unchanged
        @modified.each { |part, time| Files.naming(part.name) { Files.check_unchanged(part.file, time) } }
      end

      def close = nil

      private

      def fill(whole, chosen)
        count = whole.shape.fetch(0)
        schedule = Schedule.new(count, batch_size: READ_BYTES.fdiv(fields.fetch(0).bytes).ceil)
        first = 0
        Epoch.new([self], count, schedule, chosen:).each do |batch|
          whole[first...(first += batch.shape.fetch(0)), false].store(batch)
          batch.free
        end
      end
    end
    private_constant :StoredRows
  end
end
