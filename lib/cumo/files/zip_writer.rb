# frozen_string_literal: true

require_relative "zip"

module Cumo
  module Files
    # Writes a zip file. Like NumPy it always uses Zip64 and one date, so equal arrays give equal files.
    class ZipWriter
      VERSION = 45
      MADE_ON_UNIX = (3 << 8) | VERSION
      FIRST_DAY_OF_1980 = (1 << 5) | 1
      PLAIN_FILE = 0o100644 << 16
      MAX_NAME_BYTES = 65_535

      def initialize(io)
        @io = io
        @directory = []
      end

      # The block calls #write. The member's header is written again once its sizes are known.
      def add(name, compress:)
        check(name)
        offset = @io.pos
        @size = @packed = @crc = 0
        @deflater = (Zlib::Deflate.new(Zlib::DEFAULT_COMPRESSION, -Zlib::MAX_WBITS) if compress)
        @io.write(header(Zip::LOCAL, name, [0, 0]))
        yield
        @deflater&.then { |deflater| put(SignalHandler.outside { deflater.finish }) }
        @io.flush.pwrite(header(Zip::LOCAL, name, [@size, @packed]), offset)
        @directory << header(Zip::CENTRAL, name, [@size, @packed, offset])
      end

      def write(bytes)
        @size += bytes.bytesize
        @crc = Zlib.crc32(bytes, @crc)
        deflater = @deflater
        put(deflater ? SignalHandler.outside { deflater.deflate(bytes) } : bytes)
      end

      def finish
        # NumPy knows an empty archive only by this record.
        return @io.write(Zip::ENDING.pack) if @directory.empty?

        count = @directory.size
        offset = @io.pos
        bytes = @directory.sum { |entry| @io.write(entry) }
        few = [count, 0xFFFF].min
        @io.write(Zip::ENDING64.pack(length: Zip::ENDING64.size - 12, maker: MADE_ON_UNIX, version: VERSION,
                                     here: count, count:, bytes:, offset:),
                  Zip::LOCATOR64.pack(offset: offset + bytes, disks: 1),
                  Zip::ENDING.pack(here: few, count: few, bytes:, offset: [offset, Zip::SEE_ZIP64].min))
      end

      private

      def check(name)
        raise ArgumentError, "NumPy would cut the name #{Files.quote(name)} at its NUL" if name.include?("\0")
        raise ArgumentError, "the name #{Files.quote(name)} is too long for a zip" if name.bytesize > MAX_NAME_BYTES
      end

      def put(bytes) = @packed += @io.write(bytes)

      def header(record, name, numbers)
        extra = [Zip::ZIP64_FIELD, 8 * numbers.size, *numbers].pack("vvQ<*")
        record.pack(maker: MADE_ON_UNIX, version: VERSION, flags: Zip::UTF8_NAME, date: FIRST_DAY_OF_1980, crc: @crc,
                    method: @deflater ? Zip::DEFLATED : Zip::STORED, name: name.bytesize, extra: extra.bytesize,
                    packed: Zip::SEE_ZIP64, size: Zip::SEE_ZIP64, offset: Zip::SEE_ZIP64, external: PLAIN_FILE) +
          name.b + extra
      end
    end
  end
end
