# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Programs that the engine is not tuned on. Someone who has not tuned it writes them, afterwards. Each has an entry
    # in one of these tables, a method here, and a twin in python/programs/unseen.py.
    class Unseen < Topic
      # By name: the label, and the size on a GPU.
      LARGE = {}.freeze
      LAUNCH_BOUND = {}.freeze
    end
  end
end
