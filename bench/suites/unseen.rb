# frozen_string_literal: true

require_relative "programs"

module Bench
  module Suites
    # Whole programs that the engine was not tuned on, with a table and means of their own.
    class Unseen < Programs
      TITLE = "Held-out programs"
      NOTE = "These were written after tuning, and are measured as the whole programs are."
      GROUPS = { "launch-bound" => Bench::Programs::Unseen::LAUNCH_BOUND,
                 "large" => Bench::Programs::Unseen::LARGE }.freeze
    end
  end
end
