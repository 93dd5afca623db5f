# frozen_string_literal: true

require "json"
require "optparse"
require_relative "library"

module Bench
  # The peers' replies from earlier runs, so that a later one can time Cumo alone and still be compared and checked.
  class PeerFile
    # By library, where the replies that were taken from the file came from.
    attr_reader :sources

    # With no path, nothing is kept. The file must exist unless there are peers to fill it.
    def initialize(setup, path, create:)
      @setup = setup
      @path = path
      @replies = path && (!create || File.exist?(path)) ? read : {}
      @sources = {}
    end

    # The saved replies of the row's peers that do not run this time.
    def others(row)
      libraries = Library::PEERS.values_at(*row.peers) - @setup.peers(row)
      replies = libraries.to_h { |library| [library, @replies.dig(key(row), library.name)] }.compact
      replies.each { |library, reply| @sources[library.name] = reply["source"] }
    end

    # Saves at once, so that a run that is cut short keeps what it has measured.
    def add(row, library, reply)
      return if @path.nil? || library.cumo? || reply.key?("absent")

      # A later run shows that the peer failed, but does not fail for it.
      kept = reply.key?("error") ? { "skipped" => "failed" } : reply
      source = "#{@setup.versions[library.name]} on #{@setup.machine}".strip
      (@replies[key(row)] ||= {})[library.name] = kept.merge("source" => source)
      File.write(@path, JSON.generate(@replies, allow_nan: true))
    end

    private

    def key(row) = "#{row.variables.fetch("BENCH_DEVICE", @setup.device)}, #{row.work}: #{row.title}"

    def read
      replies = JSON.parse(File.read(@path), allow_nan: true)
      replies.is_a?(Hash) && replies.each_value.all?(Hash) ? replies : refuse
    rescue JSON::ParserError
      refuse
    end

    def refuse = raise(OptionParser::InvalidArgument, "#{@path} was not written by --peer-file")
  end
end
