# frozen_string_literal: true

# The ways into the profiler, which loads on first use.
module Cumo
  autoload :Profile, File.expand_path("../profile", __dir__.to_s)

  # Runs the block and returns a Profile of what Cumo did meanwhile, in any thread.
  # Results that the block leaves pending are computed as a part of it.
  def self.profile
    raise ArgumentError, "Cumo.profile needs a block" unless block_given?

    SignalHandler.load { Profile }.send(:record) { |number| yield.tap { Recorder.finish_pending(number) } }
  end

  Profile.send(:record_until_exit) if Switch.read("CUMO_PROFILE", false)
end
