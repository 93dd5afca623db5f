# frozen_string_literal: true

module Cumo
  class Profile
    # How a profile and a plan write reasons, lines and sizes.
    module Wording
      REASONS = {
        demanded: "needed", reduced: "fused into a reduction", assigned: "fused into a write",
        viewed: "viewed or broadcast", moved: "moved", too_large: "too large to fuse",
        shared: "used more than once", written: "overwritten", memory: "holding memory", unfused: "fusion is off",
        reduction: "a reduction's result", write: "written into an array", immediate: "computed at once"
      }.freeze
      UNITS = %w[B kB MB GB TB].freeze

      private

      # The reason, with the line that caused it unless that is the +location+ itself.
      def because(reason, cause, location)
        path = short(location).rpartition(":").first
        place = " at #{short(cause).sub(/\A#{Regexp.escape(path)}:/, "line ")}" unless cause == location
        "#{REASONS.fetch(reason)}#{place}"
      end

      def short(location) = printable(location.scrub.delete_prefix(working_folder))

      # A file and its name may hold anything, and a terminal would obey control characters.
      def printable(text) = text.scrub.gsub(/[[:cntrl:]]/, "?")

      def working_folder
        "#{Dir.pwd.dup.force_encoding(Encoding::UTF_8).scrub}/"
      rescue SystemCallError
        ""
      end

      def size(bytes)
        power = [(bytes.to_s.size - 1) / 3, UNITS.size - 1].min
        format("%.4g %s", bytes.fdiv(1000**power).round(1), UNITS.fetch(power))
      end
    end
    private_constant :Wording
  end
end
