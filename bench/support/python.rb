# frozen_string_literal: true

require "json"
require "open3"

module Bench
  # Runs a script in bench/python, which reads a JSON request and prints a JSON reply.
  module Python
    module_function

    # Returns the peer's results, or nil after a note that says why there are none.
    def run(script, peer, request)
      request = JSON.generate({ peer:, device: Cumo.backend, **request })
      output, errors, status = Open3.capture3(*command(script), stdin_data: request)
      return leave_out(peer, "it failed (#{status}):\n#{errors}") unless status.success?

      # Libraries may print before the reply.
      reply = JSON.parse(output.lines.last.to_s, symbolize_names: true, allow_nan: true)
      return leave_out(peer, reply[:unavailable]) if reply.key?(:unavailable)

      puts "#{peer} #{reply[:version]}"
      reply[:results]
    rescue SystemCallError, JSON::ParserError => e
      leave_out(peer, e.message)
    end

    def command(script) = [ENV.fetch("PYTHON", "python3"), "-B", File.expand_path("../python/#{script}", __dir__)]

    def leave_out(peer, reason)
      puts "#{peer} is left out: #{reason}"
      nil
    end
  end
end
