# frozen_string_literal: true

require_relative "npy"
require_relative "npz"
require_relative "replacement"
require_relative "safetensors"
require_relative "snapshots"

module Cumo
  module Files
    # Chooses among the binary formats, and checks all of a file's headers before it allocates an array.
    module Binary
      FORMATS = { "npy" => Npy, "npz" => Npz, "safetensors" => Safetensors }.freeze
      OPTIONS = { compress: "npz", metadata: "safetensors" }.freeze
      LIKELY_EXPANSION = 100
      HARMLESS_BYTES = 1 << 30
      OTHER_FILES = {
        /\A\z/n => "the file is empty",
        /\A\x80[\x02-\x05]/n => "this is a Python pickle, and pickled objects are never loaded",
        /\A\x1F\x8B/n => "this is a gzip file: unpack it first",
        %r{\Aversion https://git-lfs}n => "this is a Git LFS pointer: run `git lfs pull` to get the data",
        //n => "this is not an .npy, .npz or safetensors file. Cumo.loadtxt reads text"
      }.freeze

      class << self
        def save(path, data, format:, **options)
          name = (format || File.extname(path).delete_prefix(".")).to_s.downcase
          writer = FORMATS.fetch(name) do
            raise ArgumentError, "#{(format || path).inspect} names no format: end the path in .npy, .npz or " \
                                 ".safetensors, or pass one of them as format:"
          end
          check_options(name, options)
          check_seekable(path) if writer == Npz
          contents(writer, data) do |values|
            Replacement.open(path) { |io| writer.write(io, values, **options.select { |_, value| value }) }
          end
          nil
        end

        def load(path, only:, max_bytes:)
          Argument.real("max_bytes", max_bytes) if max_bytes
          reading(path) do |file, format|
            raise ArgumentError, "only: picks named arrays, and #{path} holds just one" if only && format == Npy

            listed = choose(format.list(file), only)
            check_size(listed.values.sum(&:bytes), max_bytes, file.size)
            arrays = read(listed)
            format == Npy ? arrays.fetch("") : arrays
          end
        end

        def metadata(path) = reading(path) { |file, format| format == Safetensors ? Safetensors.metadata(file) : {} }

        private

        def check_options(format, options)
          unless [true, false].include?(options[:compress])
            raise ArgumentError, "compress: must be true or false. To give an array that name, pass a Hash in braces"
          end

          stray, = options.find { |option, value| value && OPTIONS[option] != format }
          raise ArgumentError, "#{stray}: is for .#{OPTIONS[stray]} files, not .#{format}" if stray
        end

        # A member's header is written again once its sizes are known.
        def check_seekable(path)
          return if Replacement.possible?(path)

          raise ArgumentError, "an .npz can only be saved to a regular file by its own name, and #{path} is not that"
        end

        def contents(writer, data)
          return Snapshots.of([data]) { |(array)| yield array } if writer == Npy

          names = names_in(data)
          Snapshots.of(data.values) { |arrays| yield names.zip(arrays).to_h }
        end

        def names_in(data)
          raise TypeError, "this format holds named arrays: pass a Hash, not #{data.class}" unless data.is_a?(Hash)

          names = data.keys.map { |name| Elements.text(name) }
          twice, = names.tally.find { |_, count| count > 1 }
          twice ? raise(ArgumentError, "two arrays are named #{twice.inspect}") : names
        end

        # Opening a pipe that nobody writes to would otherwise wait for ever.
        def reading(path)
          File.open(path, File::RDONLY | File::NONBLOCK) do |file|
            raise Errno::EISDIR, path if file.stat.directory?

            Files.naming(path) do
              raise FileFormatError, "this is a pipe or a device: copy its data to a file" unless file.stat.file?

              modified = file.mtime
              result = yield file, format_of(file)
              Files.check_unchanged(file, modified)
              result
            end
          end
        end

        def format_of(file)
          start = Span.new(file).read([file.size, 32].min)
          FORMATS.each_value { |format| return format if format.recognises?(start) }
          raise FileFormatError, OTHER_FILES.find { |pattern, _| pattern.match?(start) }&.last
        end

        def choose(listed, only)
          (only ? Array(only).map { |name| Elements.text(name) } : listed.keys).to_h do |name|
            describe = listed.fetch(name) do
              raise KeyError.new("there is no array #{name.inspect} among #{Files.quote(listed.keys)}", key: name)
            end
            [name, about(name, &describe)]
          end
        end

        def check_size(bytes, max_bytes, file_bytes)
          return if bytes <= (max_bytes || [HARMLESS_BYTES, LIKELY_EXPANSION * file_bytes].max)
          raise FileFormatError, "its arrays take #{bytes} bytes, and max_bytes is #{max_bytes}" if max_bytes

          raise FileFormatError, "its #{file_bytes} bytes expand to #{bytes}, as a zip bomb's do. " \
                                 "If you trust it, pass max_bytes: #{bytes}"
        end

        def read(listed) = listed.to_h { |name, stored| [name, about(name) { stored.read }] }

        def about(name, &) = name.empty? ? yield : Files.naming(Files.quote(name), &)
      end
    end
  end
end
