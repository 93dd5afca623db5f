# frozen_string_literal: true

require_relative "markdown"

module Bench
  # A Markdown page with tables that come from saved results. Each stands between two comments:
  #
  #   <!-- bench: programs -->
  #   <!-- /bench -->
  #
  # The name is a suite's, or "machine".
  class Page
    BLOCK = %r{^(?<opening><!-- bench: (?<name>\w+) -->\n).*?^(?<closing><!-- /bench -->)$}m

    def initialize(runs, suites)
      @blocks = suites.to_h { |suite| [suite["name"], Markdown.body(suite, brief: true)] }
      @blocks["machine"] = Markdown.machines(runs)
    end

    # A block for which there are no results keeps its text.
    def fill(text)
      text.gsub(BLOCK) do |block|
        opening, name, closing = Regexp.last_match.captures
        @blocks.key?(name) ? "#{opening}\n#{@blocks[name]}\n\n#{closing}" : block
      end
    end

    # The names of the blocks that `fill` leaves as they are.
    def unfilled(text) = text.scan(BLOCK).map { |_, name| name } - @blocks.keys
  end
end
