# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # The places where a kernel can fail, and the error of each. Both back ends take their messages from here.
      class Sites
        # In a message, these bytes stand for the numbers that backend/cuda/kernels/device/fault.cuh logs.
        PROGRAM = "[\1, \2, \3]"
        OFFSET = "\4"
        SIZE = "\5"

        # `faults` are those of a CheckedTrace. They come first, so fault n is site n - 1.
        def initialize(definition, faults)
          @definition = definition
          @faults = faults
          @numbers = faults.each_with_index.to_h
        end

        # The number by which CUDA source names an access.
        def number(access) = @numbers[stray(access)] ||= @numbers.size

        def any? = @numbers.any?

        def launcher(source, entry)
          sites = @numbers.keys
          Launcher.new(source, entry, []).with_sizes.with_sites(sites.map(&:type), sites.map { text(_1) }.join("\0"))
        end

        def raise_stray(access, program, offset, size) = report(stray(access), [*program, offset, size])
        def raise_fault(number, program) = report(@faults.fetch(number - 1), program)

        private

        def stray(access)
          Fault.new(IndexError, "#{access.line}: #{access.op} reaches offset #{OFFSET} of " \
                                "#{@definition.name_of(access.detail)}, which has #{SIZE} elements")
        end

        def text(fault) = "#{fault.message}, in program #{PROGRAM}"
        def report(fault, numbers) = raise(fault.type, text(fault).gsub(/[\x01-\x05]/) { numbers[_1.ord - 1].to_s })
      end
    end
  end
end
