# frozen_string_literal: true

module Cumo
  module Files
    # Names for files that are being saved, where a file must have one: on NFS, and for a moment to replace another.
    # A process that is killed cannot remove its file, so a later save of the same kind to that folder does.
    module TemporaryNames
      PATTERN = /\A\.cumo-\h{16}\.tmp\z/
      # A lock may not reach other machines, so a file must also have been idle for this long to count as abandoned.
      IDLE_SECONDS = 600

      class << self
        def beside(target) = File.join(File.dirname(target), ".cumo-#{::Random.urandom(8).unpack1("H*")}.tmp")

        # Marks the file as in use until it is closed. False if another process has done so.
        def hold(file)
          file.flock(File::LOCK_EX | File::LOCK_NB)
        rescue SystemCallError
          true # The file system has no locks.
        end

        def remove_abandoned(folder)
          return unless search_due?(folder)

          Dir.each_child(folder) { |name| remove_if_abandoned(File.join(folder, name)) if name.b.match?(PATTERN) }
        rescue SystemCallError
          nil # A folder may be written without being listed.
        end

        private

        # Listing the folder at every save would make saving many files to it quadratic.
        def search_due?(folder)
          searches = Ractor.current[:cumo_searched_folders] || {} #: Hash[String, Time]
          Ractor.current[:cumo_searched_folders] = searches
          now = Time.now
          searches.shift while searches.first&.then { |_, time| now - time > IDLE_SECONDS }
          searches[folder] = now unless searches.key?(folder)
        end

        def remove_if_abandoned(path)
          File.open(path, File::WRONLY | File::NOFOLLOW | File::NONBLOCK) do |file|
            File.unlink(path) if Time.now - file.mtime > IDLE_SECONDS && hold(file)
          end
        rescue SystemCallError
          nil # It is another user's, or gone already.
        end
      end
    end
  end
end
