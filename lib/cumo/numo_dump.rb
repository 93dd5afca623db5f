# frozen_string_literal: true

require "stringio"

# Loading of what Numo marshalled.
module Cumo
  # Marshal.load for a dump with Numo's arrays anywhere inside it, which come back as Cumo's. Numo is not needed.
  # Like Marshal.load, it can make objects of any class, so give it only data that you trust.
  # @param source [String, IO] the dump, or a stream that is left just after it
  def self.load_numo(source)
    stream = source.is_a?(String) ? StringIO.new(source) : source
    Argument.having(:read, "a dump", "a String or an IO", stream)
    Marshal.load(NumoDump.new(stream).renamed) # rubocop:disable Security/MarshalLoad
  end

  # Copies a Marshal stream, and renames Numo's classes in it. It follows the stream's structure, because
  # the same bytes may also occur in a String or among an array's elements.
  class NumoDump
    # What follows each type byte in version 4.8 of the format.
    FIELDS = {
      "0" => %i[nothing], "T" => %i[nothing], "F" => %i[nothing],
      "i" => %i[number], "@" => %i[number], "l" => %i[byte digits],
      "f" => %i[bytes], '"' => %i[bytes], "/" => %i[bytes byte], ":" => %i[symbol], ";" => %i[symbol_link],
      "[" => %i[list], "{" => %i[pairs], "}" => %i[pairs object], "I" => %i[object pairs],
      "c" => %i[path], "m" => %i[path], "M" => %i[path],
      "o" => %i[class_name pairs], "S" => %i[class_name pairs], "u" => %i[class_name bytes],
      "U" => %i[class_name object], "d" => %i[class_name object], "e" => %i[class_name object],
      "C" => %i[class_name object]
    }.each_value(&:freeze).freeze

    def initialize(stream)
      @stream = stream
      @copy = String.new
      @symbols = []
    end

    def renamed
      raise TypeError, "this is no dump in Marshal's format #{Marshal::MAJOR_VERSION}" if byte != Marshal::MAJOR_VERSION

      byte
      object
      @copy
    end

    private

    # Gives what the first field gave, which for a symbol is the span of its text.
    def object
      type = byte.chr
      fields = FIELDS.fetch(type) { raise ArgumentError, "the dump has the unknown type #{type.inspect}" }
      fields.map { |field| send(field) }.first
    end

    def nothing = nil
    def list = number.times { object }
    def pairs = (2 * number).times { object }
    def bytes = take(number)
    def digits = take(2 * number)
    def symbol = bytes.tap { |span| @symbols << span }
    def symbol_link = @symbols[number]
    def path = rename(bytes)
    def class_name = rename(object)

    # The two names differ only in their first byte.
    def rename(span)
      raise ArgumentError, "the dump has no name where it needs a class" unless span.is_a?(Range)

      @copy.setbyte(span.begin, "C".ord) if @copy.byteslice(span)&.match?(/\ANumo(::|\z)/)
    end

    # A small number is one byte, offset by 5. Otherwise that byte has the sign and counts the bytes that follow.
    def number
      head = (byte ^ 128) - 128
      return head - (head.negative? ? -5 : 5) if head.abs > 4

      value = (0...head.abs).sum { |place| byte << (8 * place) }
      head.negative? ? value - (1 << (8 * head.abs)) : value
    end

    def byte = @copy.getbyte(take(1).begin).to_i

    # Copies +count+ bytes, and gives their span in the copy.
    def take(count)
      chunk = @stream.read(count)
      raise ArgumentError, "the dump is too short" if chunk.nil? || chunk.bytesize < count

      @copy << chunk.force_encoding(Encoding::BINARY)
      (@copy.bytesize - count)...@copy.bytesize
    end
  end
  private_constant :NumoDump
end
