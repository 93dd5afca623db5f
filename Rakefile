# frozen_string_literal: true

require "rake/extensiontask"

Rake::ExtensionTask.new("cumo") do |extension|
  extension.lib_dir = "lib/cumo"
  extension.source_pattern = "**/*.{c,h,cu,cuh}"
end

desc "Compare Cumo with the installed peers"
task bench: :compile do
  ruby "-Ilib", "bench/run.rb"
end

task default: :test
