# frozen_string_literal: true

module Cumo
  module Kernels
    # The intermediate form as text.
    class Listing
      def initialize(body, results)
        @body = body
        @results = results
        @names = body.flatten.each_with_index.to_h { |instruction, number| [instruction, "%#{number}"] }
      end

      def to_s
        ending = "return #{names(@results).join(", ")}" unless @results.empty?
        [*lines(@body), *ending].map { |line| "#{line}\n" }.join
      end

      private

      def names(instructions) = instructions.map { |instruction| @names.fetch(instruction) }

      def lines(body)
        body.instructions.flat_map do |instruction|
          next line(instruction) unless instruction.op == :loop

          [line(instruction)] + lines(instruction.detail).map { |text| "  #{text}" }
        end
      end

      def line(instruction)
        detail = instruction.detail unless instruction.formula? || instruction.op == :loop
        call = "#{instruction.op.downcase}(#{[*detail&.inspect, *names(instruction.operands)].join(", ")})"
        return call if %i[store atomic_add break next check].include?(instruction.op)

        "#{@names[instruction]} = #{call}#{": #{instruction.type}" unless instruction.op == :loop}"
      end
    end
    private_constant :Listing
  end
end
