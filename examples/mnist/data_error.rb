# frozen_string_literal: true

module MNIST
  # The data cannot be used. The message is one line that names the file and the cure.
  class DataError < StandardError; end
end
