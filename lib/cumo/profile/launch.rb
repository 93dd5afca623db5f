# frozen_string_literal: true

module Cumo
  class Profile
    # One line of Ruby's part in a launch.
    class Part
      private_class_method :new

      # <tt>"path:number"</tt>.
      attr_reader :location

      # The line as it stands in its file, or nil if that cannot be read.
      attr_reader :text

      # The names of its ops there, operands first. A library call has none.
      attr_reader :ops

      def initialize(location, text, ops)
        @location = location
        @text = text
        @ops = ops
      end
    end

    # A value that a launch writes to memory.
    class Store
      private_class_method :new

      # Its class, such as Cumo::SFloat.
      attr_reader :dtype

      # How many elements.
      attr_reader :size

      # Why it was not fused further: one of the symbols that docs/profiling.md lists.
      attr_reader :reason

      # The line that made it, as <tt>"path:number"</tt>.
      attr_reader :location

      # The line that made it run.
      attr_reader :cause

      def initialize(dtype, size, reason, location, cause)
        @dtype = dtype
        @size = size
        @reason = reason
        @location = location
        @cause = cause
      end
    end

    # One kernel or library call of a Plan.
    class Launch
      private_class_method :new

      # Its place in the plan, from 1.
      attr_reader :number

      # A Part for each line that has work in it.
      attr_reader :parts

      # A Store for each value that it writes.
      attr_reader :stores

      # The numbers of the earlier launches whose results it reads.
      attr_reader :sources

      def initialize(number, figures, parts, stores, sources)
        @number = number
        @figures = figures
        @parts = parts
        @stores = stores
        @sources = sources
      end

      # +:map+, +:reduction+, +:phases+, +:product+ or another that docs/profiling.md lists.
      def kind = @figures.fetch(:kind)

      # How many kernels share its pass over the rows.
      def phases = @figures.fetch(:phases)

      # The extents that it goes over. Those of phases are the first one's.
      def shape = @figures.fetch(:shape)

      # The number of its device, or nil for the host.
      def device = @figures.fetch(:device)

      # The least that it has to read and write.
      def bytes = @figures.fetch(:bytes)

      # Whether it ran in a thread other than the block's.
      def other_thread? = @figures.fetch(:other_thread)
    end
  end
end
