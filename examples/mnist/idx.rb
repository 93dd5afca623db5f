# frozen_string_literal: true

require "cumo"
require "zlib"

module MNIST
  # MNIST's file format: two zero bytes, a type, a rank, a big-endian size for each axis, then the elements.
  module IDX
    # The message completes a sentence that starts with the file's name.
    class FormatError < StandardError; end

    GZIP_MAGIC = "\x1F\x8B".b
    UINT8_MAGIC = "\x00\x00\x08".b
    WORD_SIZE = 4

    class << self
      # Returns the UInt8 array of `rank` dimensions in the file, which may be gzipped.
      def read(path, rank:)
        bytes = decompress(File.binread(path))
        header_size = WORD_SIZE * (1 + rank)
        shape = parse_header(bytes.byteslice(0, header_size), rank)
        check_size(bytes.bytesize, header_size + shape.reduce(:*))
        Cumo::UInt8.from_binary(bytes.byteslice(header_size..), shape)
      end

      private

      # Goes by content, because browsers unpack a .gz file and keep its name.
      def decompress(bytes)
        bytes.start_with?(GZIP_MAGIC) ? Zlib.gunzip(bytes) : bytes
      rescue Zlib::Error
        raise FormatError, "is a truncated or corrupt gzip file"
      end

      def parse_header(header, rank)
        raise FormatError, "is truncated (it ends inside its header)" if header.bytesize < WORD_SIZE * (1 + rank)
        raise FormatError, "is not an IDX file of #{rank}-D bytes" unless header.start_with?(UINT8_MAGIC + rank.chr)

        shape = header.unpack("N*").drop(1)
        raise FormatError, "holds no data" if shape.include?(0)

        shape
      end

      def check_size(actual, expected)
        raise FormatError, "is truncated (#{actual} of #{expected} bytes)" if actual < expected
        raise FormatError, "is corrupt (#{actual} bytes, but its header says #{expected})" if actual > expected
      end
    end
  end
end
