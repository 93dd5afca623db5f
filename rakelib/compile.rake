# frozen_string_literal: true

require "rake/extensiontask"
require_relative "support/build"

Rake::ExtensionTask.new("cumo") do |extension|
  extension.lib_dir = "lib/cumo"
  extension.tmp_dir = Build.root
  extension.source_pattern = Build::SOURCE_PATTERN
end

# The file changes only when its text does, and then everything is built again.
configuration = File.join(Build.folder, "configuration")
file configuration => Build.folder do
  File.write(configuration, Build.configuration)
end
Rake::Task[configuration].define_singleton_method(:needed?) do
  !File.exist?(configuration) || File.read(configuration) != Build.configuration
end

file File.join(Build.folder, "Makefile") => [configuration, "ext/cumo/build/cuda_toolkit.rb"]
