# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # The places where a kernel can fail, and the error of each. Both back ends take their messages from here.
      class Sites
        # In a message, these bytes stand for the numbers that cuda/device/fault.cuh logs.
        PROGRAM = "[\1, \2, \3]"
        OFFSET = "\4"
        SIZE = "\5"

        def initialize(definition)
          @definition = definition
          @numbers = {}
        end

        # The number by which CUDA source names the instruction's site.
        def number(instruction) = @numbers[site(instruction)] ||= @numbers.size

        def any? = @numbers.any?

        def launcher(source, entry)
          sites = @numbers.keys
          Launcher.new(source, entry, []).with_sizes.with_sites(sites.map(&:first), sites.map(&:last).join("\0"))
        end

        def fail(instruction, *numbers)
          error, message = site(instruction)
          raise error, message.gsub(/[\x01-\x05]/) { |byte| numbers[byte.ord - 1].to_s }
        end

        private

        def site(instruction)
          [IndexError, "#{instruction.line}: #{instruction.op} reaches offset #{OFFSET} of " \
                       "#{@definition.name_of(instruction.detail)}, which has #{SIZE} elements, in program #{PROGRAM}"]
        end
      end
    end
  end
end
