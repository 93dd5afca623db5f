# frozen_string_literal: true

require "fileutils"
require "json"

module Cumo
  class Profile
    # A profile's timeline, in Chrome's trace event format. The host and each device are a process there.
    class Trace
      EVENT_FORMAT = "d3l2L2" # The engine's cumo_event.
      EVENT_BYTES = 40

      def initialize(events, locations, start, dropped)
        @events = events
        @locations = locations.map(&:scrub)
        @start = start
        @dropped = dropped
        @activities = Recorder.activities
      end

      def save(path)
        return File.open(path, "w") { |pipe| write(pipe) } if File.exist?(path) && !File.file?(path)

        replace(File.realdirpath(path))
      end

      private

      # Only ever with a whole file.
      def replace(path)
        temporary = "#{path}.#{Process.pid}.tmp"
        File.open(temporary, File::WRONLY | File::CREAT | File::EXCL) do |file|
          write(file)
          file.close
          File.rename(temporary, path)
        ensure
          FileUtils.rm_f(temporary)
        end
      end

      def write(file)
        processes = {} #: Hash[Integer, bool]
        file << %({"traceEvents":[\n) # First, since a reader may stop at a key that it does not know.
        0.step(@events.bytesize - 1, EVENT_BYTES) do |offset|
          event = slice(@events.unpack(EVENT_FORMAT, offset: offset))
          processes[event[:pid]] = true
          file << JSON.generate(event) << ",\n"
        end
        file << (processes.keys | [1]).map { |number| JSON.generate(process_name(number)) }.join(",\n")
        file << %(\n],"otherData":{"dropped events":#{@dropped}}}\n)
      end

      def slice(fields)
        start, seconds, bytes, activity, place, origin, thread = fields
        location = @locations.fetch(origin, "(unknown):0")
        process = place + 2
        { ph: "X", name: "#{@activities[activity]} #{File.basename(location)}", cat: @activities[activity],
          pid: process, tid: place.negative? ? thread : process,
          ts: microseconds(start - @start), dur: microseconds(seconds),
          args: { line: location, bytes: bytes.round } }
      end

      def microseconds(seconds) = (1e6 * seconds).round(3)

      def process_name(number)
        { ph: "M", name: "process_name", pid: number, args: { name: number == 1 ? "Host" : "Device #{number - 2}" } }
      end
    end
    private_constant :Trace
  end
end
