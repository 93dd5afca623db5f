# frozen_string_literal: true

module Cumo
  # Products and powers.
  module Linalg
    module_function

    # The same as <tt>a.dot(b)</tt>, in a float or complex dtype. Matrices may be empty.
    def dot(a, b)
      a, b = Operands.cast(a, b)
      a.ndim >= 2 && b.ndim >= 2 ? Matrices.product(a, b) : a.dot(b)
    end

    # The product of matrices.
    def matmul(a, b)
      a, b = Operands.cast(a, b)
      Matrices.product(Operands.require_matrix(a), Operands.require_matrix(b))
    end

    # The product of +n+ copies of +a+, or of <tt>-n</tt> copies of its inverse.
    def matrix_power(a, n)
      n = Operands.integer("the exponent", n)
      a = Operands.require_square(Operands.array(a))
      return a.class.cast(Matrices.identities(DFloat.new(*a.shape))) if n.zero?

      base = n.negative? ? Linalg.inv(a) : a.dup
      n.abs.digits(2).reverse.drop(1).reduce(base) do |power, digit|
        squared = Linalg.matmul(power, power)
        digit.zero? ? squared : Linalg.matmul(squared, base)
      end
    end
  end
end
