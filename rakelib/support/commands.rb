# frozen_string_literal: true

require "etc"
require "open3"

# Runs commands side by side, one on each core.
module Commands
  # Prints each command's output whole, and returns the commands that failed.
  def self.run(commands)
    waiting = Queue.new(commands).close
    Array.new(Etc.nprocessors) { Thread.new { failures_among(waiting) } }.flat_map(&:value)
  end

  def self.failures_among(waiting)
    failures = []
    while (command = waiting.pop)
      failures << command unless run_one(command)
    end
    failures
  end

  def self.run_one(command)
    output, errors, status = Open3.capture3(*command)
    $stdout.write(output, status.success? ? "" : errors)
    status.success?
  rescue Errno::ENOENT
    warn "#{command.first} is not installed."
    false
  end
  private_class_method :failures_among, :run_one
end
