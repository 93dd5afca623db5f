# frozen_string_literal: true

require "digest"
require "fileutils"
require "open-uri"
require "tempfile"
require_relative "data_error"

module MNIST
  # Keeps a checksummed copy of MNIST (LeCun, Cortes and Burges) in a folder.
  class Download
    MIRRORS = %w[
      https://ossci-datasets.s3.amazonaws.com/mnist
      https://storage.googleapis.com/cvdf-datasets/mnist
    ].freeze
    SHA256 = {
      "train-images-idx3-ubyte.gz" => "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
      "train-labels-idx1-ubyte.gz" => "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
      "t10k-images-idx3-ubyte.gz" => "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
      "t10k-labels-idx1-ubyte.gz" => "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
    }.freeze
    TIMEOUT_SECONDS = 20

    def initialize(folder, mirrors: MIRRORS, checksums: SHA256, log: $stdout)
      @folder = folder
      @mirrors = mirrors
      @checksums = checksums
      @log = log
    end

    # Fetches each file that is missing or damaged.
    def run
      @checksums.each_key { |name| update(name) }
    end

    private

    def update(name)
      path = File.join(@folder, name)
      return if File.file?(path) && intact?(name, File.binread(path))

      FileUtils.mkdir_p(@folder)
      @log.puts "Downloading #{name} to #{@folder}"
      write_atomically(path, fetch(name))
    rescue SystemCallError => e
      raise DataError, "#{path} cannot be saved (#{e.class.new.message}). " \
                       "Set XDG_CACHE_HOME to a writable folder, or pass --data DIR."
    end

    def intact?(name, bytes) = Digest::SHA256.hexdigest(bytes) == @checksums.fetch(name)

    def fetch(name)
      failures = @mirrors.map do |mirror|
        bytes = URI("#{mirror}/#{name}").read(open_timeout: TIMEOUT_SECONDS, read_timeout: TIMEOUT_SECONDS)
        return bytes if intact?(name, bytes)

        "#{mirror}: wrong checksum"
      rescue StandardError => e # DNS, sockets, TLS and HTTP share no narrower class.
        "#{mirror}: #{e.message[/.*/]}"
      end
      raise DataError, "#{name} could not be downloaded (#{failures.join("; ")}). " \
                       "Check the network and try again, or pass --data DIR."
    end

    # An interrupted or concurrent run never sees half a file.
    def write_atomically(path, bytes)
      Tempfile.create("partial", @folder, binmode: true) do |file|
        file.write(bytes)
        file.close
        File.rename(file.path, path)
      end
    end
  end
end
