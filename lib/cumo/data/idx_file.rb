# frozen_string_literal: true

require "zlib"
require_relative "../files/stored_array"
require_relative "stored_rows"

module Cumo
  module Data
    # MNIST's format: two zero bytes, a type, a rank, the extents, and then the elements, all big-endian.
    module IdxFile
      GZIP_MAGIC = "\x1F\x8B".b.freeze
      DTYPES = { 0x08 => UInt8, 0x09 => Int8, 0x0B => Int16, 0x0C => Int32, 0x0D => SFloat, 0x0E => DFloat }.freeze
      WORD_BYTES = 4
      PIECE_BYTES = 1 << 20

      class << self
        # Goes by content, because browsers unpack a .gz file and keep its name.
        def rows(path)
          StoredRows.opening(path) do |file, name|
            gzipped = file.read(2) == GZIP_MAGIC
            file.rewind
            next SignalHandler.outside { unpack(file, name) } if gzipped

            array = header(file)
            check_length(file.size - file.pos, array)
            StoredRows.dense(file, name, array.dtype, array.shape, offset: file.pos, swapped: true)
          end
        end

        private

        # Samples cannot be picked out of a compressed stream.
        def unpack(file, name)
          gzip = Zlib::GzipReader.new(file)
          array = header(gzip)
          plain = StoredRows.scratch { |io| check_length(copy(gzip, io, array.bytes), array) }
          gzip.close
          StoredRows.dense(plain, name, array.dtype, array.shape, swapped: true)
        rescue Zlib::Error
          raise FileFormatError, "this gzip file is cut short or damaged"
        end

        # Stops once there is more than is due. Reading on to the end makes zlib compare the checksum.
        def copy(gzip, io, due)
          while io.pos <= due && (piece = gzip.read(PIECE_BYTES))
            io.write(piece)
            piece.clear
          end
          io.pos
        end

        def header(io)
          zero, type, rank = words(io, 1).unpack("nCC")
          dtype = DTYPES[type] if zero.eql?(0)
          raise FileFormatError, "this is not an IDX file" unless dtype

          Files::StoredArray.new(dtype, words(io, rank).unpack("N*")) { io }
        end

        def words(io, count)
          bytes = io.read(WORD_BYTES * count).to_s
          bytes.bytesize == WORD_BYTES * count ? bytes : raise(FileFormatError, "the file ends inside its header")
        end

        def check_length(bytes, array)
          return if bytes == array.bytes

          raise FileFormatError, "the header promises #{array.bytes} bytes for #{array}, and " \
                                 "#{bytes < array.bytes ? bytes : "more"} follow"
        end
      end
    end
    private_constant :IdxFile
  end
end
