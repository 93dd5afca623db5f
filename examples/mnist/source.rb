# frozen_string_literal: true

require_relative "download"

module MNIST
  # A folder of IDX files, and the cure to offer when one of them is bad.
  class Source
    DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"

    attr_reader :folder, :description, :cure

    class << self
      # The folder that the user named; else Debian's Fashion-MNIST; else MNIST, downloaded once.
      def find(folder = nil)
        return named(folder) if folder

        File.directory?(DEBIAN_FOLDER) ? debian : downloaded
      end

      private

      def named(folder)
        new(folder, description: folder, cure: "Put a complete copy there, or pass another folder to --data.")
      end

      def debian
        new(DEBIAN_FOLDER, description: "Fashion-MNIST in #{DEBIAN_FOLDER}",
                           cure: "Run `sudo apt-get install --reinstall dataset-fashion-mnist`, or pass --data DIR.")
      end

      def downloaded
        folder = File.join(cache_home, "cumo", "mnist")
        Download.new(folder).run
        new(folder, description: "MNIST in #{folder}", cure: "Delete it and run again to download a new copy.")
      end

      def cache_home
        configured = ENV.fetch("XDG_CACHE_HOME", "")
        configured.empty? ? File.join(Dir.home, ".cache") : configured
      end
    end

    def initialize(folder, description:, cure:)
      @folder = folder
      @description = description
      @cure = cure
    end

    # The gzipped file, unless only the plain one is there.
    def path(name)
      plain = File.join(folder, name)
      gzipped = "#{plain}.gz"
      File.exist?(plain) && !File.exist?(gzipped) ? plain : gzipped
    end
  end
end
