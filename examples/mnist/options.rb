# frozen_string_literal: true

require "optparse"

module MNIST
  # The example's command line.
  class Options
    SEEDS = (0...(2**32))
    CONV_EPOCHS = 3

    attr_reader :compile, :conv, :data, :seed

    # Raises OptionParser::ParseError for anything it does not understand.
    def self.parse(arguments) = new.parse(arguments)

    def initialize
      @compile = @conv = false
      @epochs = nil
      @data = nil
      @seed = 0
    end

    def epochs = @epochs || (conv ? CONV_EPOCHS : 1)

    def parse(arguments)
      extra = parser.parse(arguments)
      raise OptionParser::NeedlessArgument, extra.first unless extra.empty?

      self
    end

    private

    def parser
      OptionParser.new("Usage: mnist [options]") do |parser|
        parser.on("--conv", "Train a convolutional network (default: a multilayer perceptron)") { @conv = true }
        parser.on("--compile", "Record the training step once with Cumo.compile, and replay it") { @compile = true }
        parser.on("--epochs N", "Passes over the training images (default: 1, or #{CONV_EPOCHS} with --conv)") do |text|
          @epochs = integer(text, 1.., "a whole number, 1 or more")
        end
        parser.on("--data DIR", "A folder with the four IDX files of MNIST, gzipped or plain",
                  "(default: Debian's Fashion-MNIST, else MNIST, downloaded once)") { |folder| @data = folder }
        parser.on("--seed N", "Seed for the initial weights and the shuffling (default: #{seed})") do |text|
          @seed = integer(text, SEEDS, "a whole number from 0 to #{SEEDS.max}")
        end
      end
    end

    def integer(text, range, expected)
      value = Integer(text, 10, exception: false)
      raise OptionParser::InvalidArgument, "#{text} (expected #{expected})" unless range.cover?(value)

      value
    end
  end
end
