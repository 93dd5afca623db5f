# frozen_string_literal: true

module Cumo
  module CUDA
    # CUDA source did not compile. The message is NVRTC's log.
    class CompileError < StandardError
      def initialize(message = nil, source: nil, name: nil, options: [])
        super(message)
        @source = source
        @name = name
        @options = options
      end

      # Writes the log to +io+, and what is known of the name, the options and the source, with line numbers.
      def dump(io)
        io.puts("NVRTC compilation error: #{message}")
        io.puts("Name: #{@name}") if @name
        io.puts("Options: #{@options.join(" ")}") unless @options.empty?
        lines = @source.to_s.lines
        lines.each.with_index(1) { |line, number| io.puts("#{number.to_s.rjust(lines.size.to_s.size)} #{line}") }
        nil
      end
    end
  end
end
