# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # Types, constants and ops in CUDA C++. It notes the formulas that they need.
      class Spelling
        # See device/integers.cuh. These make no negation, and hiding them would hide that offsets are contiguous.
        SETTLED = %i[ADD SELECT].freeze

        def initialize
          @used = []
        end

        def formulas = Native.formulas(@used)

        def stored(type) = "cumo_#{type.token}"
        def held(type) = narrow?(type) ? "cumo_int32" : stored(type)
        def held_bytes(type) = narrow?(type) ? 4 : type.bytes

        def constant(number, type)
          case number
          when Integer then "#{held(type)}(#{number.abs < 2**31 ? number : "#{number % (2**64)}ULL"})"
          when Float then cast(Type.new(DFloat), type, real(number))
          else cast(Type.new(DComplex), type, "cumo_make_dcomplex(#{real(number.real)}, #{real(number.imag)})")
          end
        end

        def value(instruction, operands)
          type = instruction.type
          text = call(instruction.op, instruction.detail, *operands) if instruction.formula?
          text ||= cast(instruction.operands.first.type, type, operands.first)
          settles = narrow?(type) || (type.integer? && type.bytes == 4 && !SETTLED.include?(instruction.op))
          settles ? "settle_#{type.token}(p, #{text})" : text
        end

        def combiner(op, type) = "[](#{held(type)} x, #{held(type)} y) { return #{call(op, type.dtype, "x", "y")}; }"

        def multiply_add(type)
          sum = type.kind == :float ? "fma(x, y, z)" : call(:ADD, type.dtype, call(:MUL, type.dtype, "x", "y"), "z")
          "[](#{held(type)} x, #{held(type)} y, #{held(type)} z) { return #{sum}; }"
        end

        private

        def narrow?(type) = type.integer? && type.bytes < 4

        def call(op, dtype, *operands)
          @used << [op, dtype]
          "#{op}_#{Type.new(dtype).token}(#{operands.join(", ")})"
        end

        def cast(source, target, text)
          return text if source.dtype == target.dtype

          @used << [:cast, target.dtype]
          text = "cumo_widen_#{source.token}(#{text})" if source.half?
          "CUMO_CAST(#{target.token}, #{source.kind.upcase}, #{text})"
        end

        def real(number) = number.finite? ? number.to_s : "__longlong_as_double(#{[number].pack("d").unpack1("q")}LL)"
      end
    end
  end
end
