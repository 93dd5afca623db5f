# frozen_string_literal: true

require "shellwords"
require_relative "support/build"
require_relative "support/commands"

desc "Compile a generated kernel for every op and dtype with NVRTC (needs no GPU)"
task :kernels, [:architecture] do |_, arguments|
  Build.toolkit!("Compiling kernels")
  Rake::Task[:compile].invoke

  program = File.join(Build.folder, "compile_kernels")
  parts = %w[base/{error,threads/interrupt,settings,dtype,scalar} kernel/*
             backend/cuda/{library*,kernels/{plan*,product_plan,codegen,compiler,disk_cache*}}]
  sources = [*Dir.glob(parts.map { |part| "#{part}.c" }, base: Build::SOURCES), "embedded_headers.c"]
  objects = sources.map { |source| File.join(Build.folder, source.ext("o")) }
  sh(*RbConfig::CONFIG["CC"].shellsplit, *Build.c_flags, "test/native/compile_kernels.c", *objects,
     "-o", program, "-ldl", "-lm", verbose: false)

  shards = Etc.nprocessors
  architecture = arguments[:architecture] || "90"
  commands = Array.new(shards) { |shard| [program, architecture, shard.to_s, shards.to_s] }
  commands << [RbConfig.ruby, "-Ilib", "test/native/compile_ruby_kernels.rb", architecture]
  abort "Some kernels did not compile." unless Commands.run(commands).empty?
end
