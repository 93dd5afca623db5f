# frozen_string_literal: true

module Cumo
  module CUDA
    module Kernels
      # A dtype as CUDA C sees it.
      class Type
        REALS = [Float, Integer, Rational].freeze
        NUMBERS = Ractor.make_shareable(
          { "b" => [TrueClass, FalseClass, Integer], "i" => [Integer], "u" => [Integer], "f" => REALS,
            "g" => REALS, "c" => [Complex, *REALS] }
        )

        # +kind+ is the letter that custom_signature.cuh gives it. +element+ is its C type in memory.
        attr_reader :dtype, :numpy_name, :kind, :element, :bytes

        def self.for(dtype) = ALL.find { |type| dtype.is_a?(Class) && dtype <= type.dtype }
        def self.of(array) = self.for(array.class)
        def self.named(name) = ALL.find { |type| name == type.numpy_name || name == type.name }

        # The first of the widest dtypes that holds them all, or else one that will refuse some.
        def self.holding(numbers)
          widest = ALL.select { |type| [Int64, DFloat, DComplex].include?(type.dtype) }
          widest.find { |type| numbers.all? { |number| type.holds?(number) } } || ALL.fetch(0)
        end

        def initialize(dtype, numpy_name, kind, element)
          @dtype = dtype
          @numpy_name = numpy_name
          @kind = kind
          @element = element
          @bytes = dtype.const_get(:CONTIGUOUS_STRIDE)
          Ractor.make_shareable(self)
        end

        def name = dtype.to_s.delete_prefix("Cumo::")

        # The C type to compute in.
        def value = bytes == 2 && "fg".include?(kind) ? "float" : element

        # The classes of the numbers that convert to it without losing their kind.
        def numbers = NUMBERS.fetch(kind)
        def holds?(number) = numbers.include?(number.class)

        ALL = [
          new(Bit, "bool", "b", "bool"),
          new(Int8, "int8", "i", "signed char"), new(UInt8, "uint8", "u", "unsigned char"),
          new(Int16, "int16", "i", "short"), new(UInt16, "uint16", "u", "unsigned short"),
          new(Int32, "int32", "i", "int"), new(UInt32, "uint32", "u", "unsigned"),
          new(Int64, "int64", "i", "long long"), new(UInt64, "uint64", "u", "unsigned long long"),
          new(HFloat, "float16", "f", "cumo::half"), new(BFloat, "bfloat16", "g", "cumo::bfloat16"),
          new(SFloat, "float32", "f", "float"), new(DFloat, "float64", "f", "double"),
          new(SComplex, "complex64", "c", "cumo::complex<float>"),
          new(DComplex, "complex128", "c", "cumo::complex<double>")
        ].freeze
      end
    end
  end
end
