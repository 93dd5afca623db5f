# frozen_string_literal: true

require_relative "float_product"
require_relative "float_sum"

module Cumo
  module Kernels
    # Chooses the dtypes in which a reduction holds its totals, so that they grow no sooner out of range than sum's.
    module Totals
      GROWING = %i[ADD SUB MUL].freeze
      WIDEST = { bit: Int64, signed: Int64, unsigned: UInt64, float: DFloat, complex: DComplex }.freeze

      class << self
        # `combine` is finished, and has the totals' plain dtypes. Floats take 64 bits only for a plain sum or product,
        # since a formula such as a log-sum-exp would be much slower in them.
        def widened(combine)
          pairs = combine.arguments.each_slice(combine.results.size).to_a.transpose
          combine.results.zip(pairs).map do |total, pair|
            type = total.type
            next WIDEST.fetch(type.kind) if type.integer? ? grows?(total) : sum_or_product?(total, pair)

            type.half? && grows?(total) ? SFloat : type.dtype
          end
        end

        # FloatProduct or FloatSum, if the one total is kept in two parts.
        def pairing(combine)
          total, other = combine.results
          return if other || total.type.whole? || !sum_or_product?(total, combine.arguments)
          return FloatProduct if uncast(total).op == :MUL

          FloatSum if total.dtype == DFloat
        end

        # The dtype in which a result leaves the kernel. Neighbouring results cannot share a word, so a Bit is a byte.
        def stored(result, dtype)
          return UInt8 if dtype == Bit

          Type.new(dtype).half? ? result.dtype : dtype
        end

        private

        def sum_or_product?(total, pair)
          total = uncast(total)
          %i[ADD MUL].include?(total.op) && (pair - total.operands.map { |operand| uncast(operand) }).empty?
        end

        # A half is added as an SFloat, between casts.
        def uncast(value) = value.op == :cast ? uncast(value.operands.first) : value

        # Arithmetic that only decides which value is kept does not count.
        def grows?(value, seen = {})
          return false if value.type.bit? || seen.key?(value)

          seen[value] = true
          GROWING.include?(value.op) || value.operands.any? { |operand| grows?(operand, seen) }
        end
      end
    end
    private_constant :Totals
  end
end
