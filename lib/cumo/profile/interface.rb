# frozen_string_literal: true

# The ways into the profiler, which loads on first use.
module Cumo
  autoload :Profile, File.expand_path("../profile", __dir__.to_s)

  # Runs the block and returns a Profile of what Cumo did meanwhile, in any thread.
  # Results that the block leaves pending are computed as a part of it.
  def self.profile(&)
    raise ArgumentError, "Cumo.profile needs a block" unless block_given?

    SignalHandler.load { Profile }.send(:record, explains: false, &)
  end

  # Runs the block as ::profile does, and returns the Profile::Plan of its kernels: the lines in each, the bytes that it
  # moves, and why it ends where it does. It prints the plan to +out+, unless that is nil.
  def self.explain(out: $stdout, &block)
    raise ArgumentError, "Cumo.explain needs a block" unless block_given?
    raise TypeError, "out: must be nil or respond to write" unless nil.equal?(out) || defined?(out.write)

    SignalHandler.load { Profile }.send(:record, explains: true, &block).tap { |plan| out&.write(plan.to_s) }
  end

  Profile.send(:record_until_exit) if Switch.read("CUMO_PROFILE", false)
end
