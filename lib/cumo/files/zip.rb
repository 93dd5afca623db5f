# frozen_string_literal: true

require "zlib"

module Cumo
  module Files
    # The records of a zip file, as PKWARE's APPNOTE lays them out.
    module Zip
      STORED = 0
      DEFLATED = 8
      ENCRYPTED = 1
      UTF8_NAME = 1 << 11
      ZIP64_FIELD = 1
      # In place of a number that the Zip64 field holds.
      SEE_ZIP64 = 0xFFFF_FFFF

      # A signature, and then little-endian numbers.
      class Record
        attr_reader :signature, :size

        def initialize(signature, **fields)
          @signature = signature.b
          @names = fields.keys
          @template = "a4#{fields.values.map { |bytes| { 2 => "v", 4 => "V", 8 => "Q<" }.fetch(bytes) }.join}"
          @size = 4 + fields.values.sum
          Ractor.make_shareable(self)
        end

        # What is not given is 0.
        def pack(**values) = [signature, *@names.map { |name| values.fetch(name, 0) }].pack(@template)

        def read(span)
          found, *values = span.read(size).unpack(@template)
          raise FileFormatError, "the zip archive is damaged: a record is not where it should be" if found != signature

          @names.zip(values).to_h
        end
      end

      common = { version: 2, flags: 2, method: 2, time: 2, date: 2, crc: 4, packed: 4, size: 4, name: 2, extra: 2 }
      LOCAL = Record.new("PK\3\4", **common)
      CENTRAL = Record.new("PK\1\2", maker: 2, **common, comment: 2, disk: 2, internal: 2, external: 4, offset: 4)
      ENDING = Record.new("PK\5\6", disk: 2, first_disk: 2, here: 2, count: 2, bytes: 4, offset: 4, comment: 2)
      ENDING64 = Record.new("PK\6\6", length: 8, maker: 2, version: 2, disk: 4, first_disk: 4, here: 8, count: 8,
                                      bytes: 8, offset: 8)
      LOCATOR64 = Record.new("PK\6\7", disk: 4, offset: 8, disks: 4)
    end
  end
end
