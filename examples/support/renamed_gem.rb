# frozen_string_literal: true

require "fileutils"
require "tmpdir"

# Runs gems that were written for Numo on Cumo, and leaves the installed gems as they are.
#
#   RenamedGem.use("rumale-core", "rumale-clustering")
#   require "rumale/clustering/k_means"
#
# The gems are never activated, so their dependencies, Numo among them, need not be installed.
module RenamedGem
  class << self
    # Puts a renamed copy of each gem's lib folder on the load path. The copies last until this process ends.
    # @raise [LoadError] if one of the gems is not installed
    def use(*names)
      names.each { |name| $LOAD_PATH.unshift(copy(File.join(path(name), "lib"), File.join(scratch, name))) }
    end

    # The folder of the gem as it was installed: the bundle's version, or else the newest.
    def path(name)
      spec = Gem.loaded_specs[name] || installed(name).max_by(&:version)
      spec or raise LoadError, "#{name} is not installed. Run: gem install --ignore-dependencies #{name}"
      File.join(spec.base_dir, "gems", spec.full_name)
    end

    # Copies a folder, renaming in the paths and in the Ruby files. Gives +target+.
    def copy(source, target)
      Dir.glob("**/*", base: source).each do |file|
        next unless File.file?(original = File.join(source, file))

        FileUtils.mkdir_p(File.dirname(renamed = File.join(target, rename(file))))
        content = File.binread(original)
        File.binwrite(renamed, file.end_with?(".rb") ? rename(content) : content)
      end
      target
    end

    # What <tt>sed -e 's/Numo/Cumo/g' -e 's/numo/cumo/g'</tt> does.
    def rename(text) = text.gsub("Numo", "Cumo").gsub("numo", "cumo")

    private

    # Reads the folders itself, because Bundler hides the gems outside its bundle.
    def installed(name)
      files = (Gem.path | Gem.default_path).flat_map do |home|
        Dir.glob("specifications/#{name}-[0-9]*.gemspec", base: home).map { |file| File.join(home, file) }
      end
      files.filter_map { |file| Gem::Specification.load(file) }
    end

    # A finalizer runs after the at_exit hooks, in which test frameworks may still load files.
    def scratch
      @scratch ||= Dir.mktmpdir("renamed-gems").tap do |folder|
        ObjectSpace.define_finalizer(folder, remover(folder.dup, Process.pid))
      end
    end

    # A forked child leaves the folder to its parent.
    def remover(folder, owner) = proc { FileUtils.rm_rf(folder) if Process.pid == owner }
  end
end
