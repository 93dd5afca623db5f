# frozen_string_literal: true

require_relative "temporary_names"

module Cumo
  module Files
    # Writes a new file that then takes its target's name, so that readers see the old contents or the new, whole.
    # Until then the file has no name, so the system removes it however the process ends.
    module Replacement
      # These name a file that is already open, and whose owner would not see a replacement.
      DESCRIPTOR = %r{\A/(?:dev/(?:stdout|stderr|fd/\d+)|proc/[^/]+/fd/\d+)\z}

      class << self
        # Yields the file, and a path by which a library can open it.
        def open(path, &)
          return File.open(path, "ab") { |file| yield file, path } unless possible?(path)

          old = File.stat(path) if File.exist?(path)
          raise Errno::EACCES, path if old && !File.writable?(path)

          target = File.realdirpath(path)
          replace_by_link(target, old, &) || replace_by_rename(target, old, &)
        end

        # Anything else is appended to.
        def possible?(path) = !path.b.match?(DESCRIPTOR) && (File.file?(path) || !File.exist?(path))

        private

        # False, without yielding, if the system cannot make a file with no name.
        def replace_by_link(target, old, &)
          file = create_nameless(File.dirname(target), old) or return false
          source = "/proc/self/fd/#{file.fileno}"
          begin
            return false unless File.exist?(source)

            TemporaryNames.hold(file)
            fill(file, source, old, &)
            link(file, source, target, old)
            true
          ensure
            file.close
          end
        end

        # A file system may have files with no name, and still no hard links.
        def link(file, source, target, old)
          TemporaryNames.remove_abandoned(File.dirname(target)) if old
          FileRoutines.link_open_file(source, TemporaryNames.beside(target), target)
        rescue Errno::EPERM, Errno::EOPNOTSUPP, Errno::EXDEV, Errno::ENOENT
          replace_by_rename(target, old) { |copy, _| IO.copy_stream(file.tap(&:rewind), copy) }
        end

        def replace_by_rename(target, old, &)
          TemporaryNames.remove_abandoned(File.dirname(target))
          file = create_beside(target, old)
          begin
            TemporaryNames.hold(file)
            fill(file, file.path, old, &)
            File.rename(file.path, target)
          ensure
            discard(file)
          end
        end

        def fill(file, path, old)
          yield file, path
          inherit(file, old) if old
          file.fsync
        end

        # Systems refuse in several ways. Any other cause shows again when a file with a name is made.
        def create_nameless(folder, old)
          create(folder, File::RDWR | File::TMPFILE, old)
        rescue SystemCallError
          nil
        end

        def create_beside(target, old)
          create(TemporaryNames.beside(target), File::WRONLY | File::CREAT | File::EXCL, old)
        rescue SystemCallError => e
          raise e.class, "a file to replace #{target} cannot be made in its folder", cause: nil
        end

        # Unbuffered, so that closing has nothing left to fail on.
        def create(path, flags, old) = File.new(path, flags, old ? 0o600 : 0o666).binmode.tap { _1.sync = true }

        # Only root may give a file away. What the old group could do must not pass to another group.
        def inherit(file, old)
          keeps_group = own(file, old.uid, old.gid) || own(file, nil, old.gid)
          file.chmod(old.mode & (keeps_group ? 0o777 : 0o707))
        rescue Errno::EPERM, Errno::EOPNOTSUPP
          nil # The file system has no permissions.
        end

        def own(file, user, group)
          file.chown(user, group)
        rescue Errno::EPERM, Errno::EINVAL, Errno::EOPNOTSUPP
          nil
        end

        # Once it is renamed, there is nothing to remove.
        def discard(file)
          file.close
          File.unlink(file.path)
        rescue Errno::ENOENT
          nil
        end
      end
    end
  end
end
