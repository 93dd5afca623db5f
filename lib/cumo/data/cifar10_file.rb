# frozen_string_literal: true

require_relative "../files/span"
require_relative "stored_rows"

module Cumo
  module Data
    # CIFAR-10's binary format: records of a label, and then a red, a green and a blue plane. It has no header.
    module Cifar10File
      IMAGE = Ractor.make_shareable(Field.new(UInt8, [3, 32, 32]))
      LABEL = Ractor.make_shareable(Field.new(UInt8, []))
      RECORD_BYTES = LABEL.bytes + IMAGE.bytes
      CLASSES = 10
      CHECKED_RECORDS = 16

      class << self
        # The images and the labels.
        def rows(paths)
          raise ArgumentError, "name at least one file, such as data_batch_1.bin" if paths.empty?

          files = paths.map { |path| StoredRows.opening(path) { |file, name| segments(file, name) } }
          [IMAGE, LABEL].map.with_index { |field, part| StoredRows.new(field, files.map { _1.fetch(part) }) }
        end

        private

        def segments(file, name)
          records = count(file)
          [LABEL.bytes, 0].map { |offset| StoredRows::Segment.new(file, name, records, offset, RECORD_BYTES) }
        end

        def count(file)
          records, rest = file.size.divmod(RECORD_BYTES)
          unless records.positive? && rest.zero?
            raise FileFormatError, "its #{file.size} bytes are not records of #{RECORD_BYTES}. " \
                                   "Use the unpacked binary version of CIFAR-10"
          end

          starts = Array.new([records, CHECKED_RECORDS].min) { |record| record * RECORD_BYTES }
          label = starts.map { |start| Files::Span.new(file, start).read(1).ord }.max.to_i
          label < CLASSES ? records : raise(FileFormatError, "it has the label #{label}, so it is not CIFAR-10")
        end
      end
    end
    private_constant :Cifar10File
  end
end
