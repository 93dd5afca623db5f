# frozen_string_literal: true

require_relative "elements"
require_relative "zip"

module Cumo
  module Files
    # A file in a zip archive.
    class ZipMember
      # Deflate cannot do better.
      MAX_EXPANSION = 1032
      METHODS = { 9 => "Deflate64", 12 => "bzip2", 14 => "LZMA", 93 => "Zstandard", 95 => "xz" }.freeze

      attr_reader :name

      # The block opens the packed bytes.
      def initialize(name, entry, &opener)
        @name = name
        @entry = entry
        @opener = opener
      end

      def open
        flags, method, packed, size, crc = @entry.fetch_values(:flags, :method, :packed, :size, :crc)
        raise FileFormatError, "it is encrypted" if flags.anybits?(Zip::ENCRYPTED)
        unless [Zip::STORED, Zip::DEFLATED].include?(method)
          raise FileFormatError, "it is packed with #{METHODS.fetch(method, "method #{method}")}, not with Deflate"
        end
        if method == Zip::STORED ? size != packed : size > MAX_EXPANSION * packed
          raise FileFormatError, "its #{packed} bytes cannot hold the #{size} that the zip directory promises"
        end

        Stream.new(method == Zip::STORED ? @opener.call : Inflation.new(@opener.call, size), size, crc)
      end

      # The member's bytes, in order. Reading the last one checks them all.
      class Stream
        attr_reader :remaining

        def initialize(source, size, crc)
          @source = source
          @remaining = size
          @expected_crc = crc
          @crc = 0
        end

        def read(count)
          raise FileFormatError, "it is cut short: #{count} bytes are due, and it has #{remaining}" if count > remaining

          bytes = @source.read(count)
          @remaining -= count
          @crc = Zlib.crc32(bytes, @crc)
          raise FileFormatError, "its data is damaged: the CRC is wrong" if remaining.zero? && @crc != @expected_crc

          bytes
        end

        def fill(blank)
          total = blank.byte_size
          0.step(total - 1, Elements::PIECE_BYTES) do |start|
            bytes = read([Elements::PIECE_BYTES, total - start].min)
            blank.send(:fill_from_string, start, bytes)
            bytes.clear
          end
        end
      end

      # Inflates a little at a time, so that whatever the data says, little is held.
      class Inflation
        INPUT_BYTES = (256..16_384)

        def initialize(span, size)
          @span = span
          @unseen = size
          @inflater = Zlib::Inflate.new(-Zlib::MAX_WBITS)
          @ready = "".b
        end

        def read(count)
          inflate(count.clamp(INPUT_BYTES)) while @ready.bytesize < count
          bytes = @ready
          @ready = bytes.slice!(count..).to_s
          bytes
        end

        private

        def inflate(count)
          if @inflater.finished? || @span.remaining.zero?
            raise FileFormatError, "it inflates to less than the zip directory promises"
          end

          packed = @span.read([count, @span.remaining].min)
          bytes = SignalHandler.outside { @inflater.inflate(packed) }
          @unseen -= bytes.bytesize
          raise FileFormatError, "it inflates to more than its stated size, as a zip bomb does" if @unseen.negative?

          @ready << bytes
          bytes.clear
        rescue Zlib::Error => e
          raise FileFormatError, "its compressed data is damaged: #{e.message}"
        end
      end
    end
  end
end
