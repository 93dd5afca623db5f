# frozen_string_literal: true

module MNIST
  # A bar that is redrawn in place on a terminal. In a pipe or a log it only grows, with no control codes.
  class ProgressBar
    WIDTH = 30
    CLEAR_LINE = "\r\e[K"

    # Yields a bar, and returns the block's value.
    def self.show(label, output = $stdout)
      bar = new(label, output)
      yield(bar).tap { bar.update(1) }
    ensure
      bar&.close
    end

    def initialize(label, output)
      @label = label
      @output = output
      @filled = 0
      output.tty? ? update(0) : output.print("#{label} [")
    end

    def update(fraction, status = "")
      filled = (fraction * WIDTH).floor
      if @output.tty?
        @output.print format("%s%s [%-*s] %3d%% %s", CLEAR_LINE, @label, WIDTH, "#" * filled, 100 * fraction, status)
      else
        @output.print "#" * (filled - @filled)
      end
      @filled = filled
    end

    def close
      @output.print(@output.tty? ? CLEAR_LINE : "]\n")
    end
  end
end
