# frozen_string_literal: true

require_relative "support/build"
require_relative "support/commands"

namespace :lint do
  with_linters = { "BUNDLE_WITH" => "lint" }

  desc "Check the layout of the C and CUDA sources"
  task :clang_format do
    sh "clang-format", "--dry-run", "-Werror", *FileList["{ext,test}/**/*.{c,h,cu,cuh}"], verbose: false do |passed|
      abort "clang-format failed. To lay a file out, run: clang-format -i FILE" unless passed
    end
  end

  desc "Analyse the C sources, or only FILES=a.c,b.c"
  task :clang_tidy do
    Build.toolkit!("Analysing ext/cumo/backend/cuda")
    Rake::Task[File.join(Build.folder, "Makefile")].invoke # For build_config.h

    files = ENV["FILES"]&.split(",") || FileList["{ext,test}/**/*.c"].to_a
    commands = files.map do |file|
      # The loops that the op table generates name operands which some formulas do not use.
      generated = file.include?("loops/isa_") ? ["-Wno-unused"] : []
      ["clang-tidy", file, "--quiet", "--", *Build.c_flags, "-Iext/cumo/include", *generated]
    end
    failures = Commands.run(commands)
    abort "clang-tidy failed on #{failures.map { |command| command[1] }.sort.join(", ")}" unless failures.empty?
    puts "clang-tidy found nothing in #{files.size} files."
  end

  desc "Check the Ruby sources' style"
  task :rubocop do
    sh with_linters, "bundle", "exec", "rubocop"
  end

  desc "Check lib/ against the signatures in sig/"
  task :steep do
    sh with_linters, "bundle", "exec", "steep", "check", "--log-level=fatal"
  end
end

desc "Run every linter (install their gems with BUNDLE_WITH=lint bundle install)"
task lint: %w[lint:clang_format lint:rubocop lint:steep lint:docs lint:clang_tidy]
