# frozen_string_literal: true

# The compile, package, lint, fuzz and kernels tasks are in rakelib/.

require "shellwords"

desc "Run the tests, or only TEST=test/topic/name_test.rb; TESTOPTS go to test/run.rb"
task test: :compile do
  only = ENV.key?("TEST") ? ["--only", "/#{Regexp.escape(File.basename(ENV.fetch("TEST")))}"] : []
  ruby "test/run.rb", *only, *ENV.fetch("TESTOPTS", "").shellsplit
end

namespace :test do
  desc "Install the gem outside the checkout, from a package and from git, and run its example"
  task :packaging do
    ruby "test/packaging/source_gem.rb"
  end

  desc "Build the precompiled gem, install it where there is no compiler, and run its example"
  task native: "^native" do
    ruby "test/packaging/precompiled_gem.rb"
  end
end

desc "Compare Cumo with the installed peers; BENCHOPTS go to bench/run.rb"
task bench: :compile do
  ruby "-Ilib", "bench/run.rb", *ENV.fetch("BENCHOPTS", "").shellsplit
end

task default: :test
