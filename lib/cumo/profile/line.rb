# frozen_string_literal: true

module Cumo
  class Profile
    # One reason why a line's pending expressions ran.
    class Flush
      # One of the symbols that docs/profiling.md lists.
      attr_reader :reason

      # How often.
      attr_reader :count

      # The line that most often made them run, as <tt>"path:number"</tt>.
      attr_reader :cause

      def initialize(reason, count, cause)
        @reason = reason
        @count = count
        @cause = cause
      end
    end

    # What was charged to one line of Ruby. The lines that built a kernel share its time and bytes, by their ops in it.
    class Line
      # The file, as Ruby names it.
      attr_reader :path

      # The line's number in it.
      attr_reader :number

      # A Flush for each reason why this line's expressions ran.
      attr_reader :flushes

      def initialize(path, number, figures, flushes)
        @path = path
        @number = number
        @figures = figures
        @flushes = flushes
      end

      # <tt>"path:number"</tt>.
      def location = "#{path}:#{number}"

      # The time of its kernels on a GPU.
      def device_seconds = @figures.fetch(:device_seconds)

      # The time of its kernels on the CPU.
      def host_seconds = @figures.fetch(:host_seconds)

      # The least that its kernels had to read and write.
      def bytes = (@figures.fetch(:device_bytes) + @figures.fetch(:host_bytes)).round

      # The kernels and library calls whose result it made.
      def launches = @figures.fetch(:launches).round

      # How many of those NVRTC compiled.
      def compiles = @figures.fetch(:compiles).round

      # The time spent compiling and loading kernels and libraries.
      def setup_seconds = @figures.fetch(:setup_seconds)

      # How often it waited for a device.
      def waits = @figures.fetch(:waits).round

      # The time that waits and copies held Ruby up.
      def wait_seconds = @figures.fetch(:wait_seconds)

      # The bytes copied to and from devices.
      def copied_bytes = @figures.fetch(:copied_bytes).round

      # The time of the garbage collections that Cumo asked for there.
      def collection_seconds = @figures.fetch(:collection_seconds)

      # The sum of all those times, by which a report is sorted.
      def cost = device_seconds + host_seconds + setup_seconds + wait_seconds + collection_seconds

      # Its kernels' bytes a second over those of a large copy: on the GPU if it used one. Nil without kernels.
      def bandwidth_share
        on_device = device_seconds.positive?
        bytes, seconds = on_device ? [:device_bytes, device_seconds] : [:host_bytes, host_seconds]
        peak = Recorder.bandwidth(on_device) if seconds.positive?
        @figures.fetch(bytes) / seconds / peak if peak
      end
    end
  end
end
