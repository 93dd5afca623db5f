# frozen_string_literal: true

require_relative "agreement"
require_relative "library"

module Bench
  # Turns the workers' replies for a suite into times, ratios and verdicts, as they are saved and printed.
  class Scorecard
    REPLAY = Library::REPLAY.name
    GPU_EAGER = %w[CuPy PyTorch].freeze
    COMPILERS = Library::PEERS.values.select(&:compiler?).map(&:name).freeze

    # `replies` maps each Row to a Hash from Library to reply.
    def initialize(replies, gpu:)
      @replies = replies
      @gpu = gpu
    end

    def rows = @replies.map { |row, replies| score(row, replies) }

    # Bytes read plus written in a second, by the fastest library's copy.
    def bandwidth
      row, replies = @replies.find { |candidate, _| candidate.yardstick }
      seconds = row && times(row, replies).values.min
      seconds && (row.bytes / seconds)
    end

    private

    def score(row, replies)
      times = times(row, replies)
      ours = replies.fetch(Library::CUMO)
      ratios = ratios(times).merge("bandwidth" => share(ours["bytes"] || row.bytes, times["Cumo"])).compact
      { "label" => row.label, "title" => row.title, "size" => row.elements, "group" => row.group, "seconds" => times,
        "ratios" => ratios, "goals" => goals(row, ratios), "counters" => ours["counters"],
        "compiled_counters" => replies.dig(Library::REPLAY, "counters"), "notes" => notes(replies),
        "problems" => problems(row, replies), **(row.program ? costs(replies) : {}) }
    end

    def costs(replies)
      %w[peak_bytes loop_bytes first_seconds].to_h do |cost|
        [cost, replies.to_h { |library, reply| [library.name, reply[cost]] }.compact]
      end
    end

    def times(row, replies)
      replies.to_h { |library, reply| [library.name, reply["seconds"]&.fdiv(row.steps)] }.compact
    end

    # Beside a GPU, "eager" is the fastest eager library on the GPU. "best" is the fastest peer of any kind.
    # "compiled" is that peer's time over Cumo.compile's.
    def ratios(times)
      peers = times.except("Cumo", REPLAY)
      compiled = times[REPLAY] && peers.values.min&.fdiv(times[REPLAY])
      { **(times.key?("Cumo") ? plain_ratios(peers, times["Cumo"]) : {}), "compiled" => compiled }
    end

    def plain_ratios(peers, ours)
      ratios = peers.transform_values { |seconds| seconds / ours }
      eager = ratios.except(*COMPILERS)
      ratios.merge("eager" => (@gpu ? eager.slice(*GPU_EAGER) : eager).values.min, "best" => ratios.values.min)
    end

    def share(bytes, seconds) = bytes && seconds && bandwidth && (bytes / seconds / bandwidth)

    def goals(row, ratios)
      row.goals.map do |against, least|
        ratio = ratios[against]
        { "against" => against, "least" => least, "ratio" => ratio, "met" => ratio && ratio >= least }
      end
    end

    def notes(replies)
      replies.to_h { |library, reply| [library.name, reply.key?("error") ? "failed" : reply["skipped"]] }.compact
    end

    def problems(row, replies)
      ours = replies.fetch(Library::CUMO)["fingerprint"]
      replies.filter_map do |library, reply|
        theirs = reply["fingerprint"] unless library == Library::CUMO || row.unchecked.include?(library.key)
        problem = reply["error"] || (ours && theirs && Agreement.difference(ours, theirs, row.tolerance))
        "#{row.title}: #{library.name}: #{problem}" if problem
      end
    end
  end
end
