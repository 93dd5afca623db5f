# frozen_string_literal: true

require_relative "support/commands"

desc "Run the tests under GC.stress and GC.compact: all files, those that match, or a sample of so many"
task :stress, %i[files seed depth] do |_, arguments|
  arguments.with_defaults(files: ".", seed: "1", depth: "1")
  files = Dir.glob("test/*/*_test.rb")
  count = Integer(arguments[:files], exception: false)
  random = Random.new(Integer(arguments[:seed]))
  chosen = count ? files.sample(count, random:) : files.grep(Regexp.new(arguments[:files]))
  abort "No test file matches #{arguments[:files]}." if chosen.empty?

  settings = arguments.values_at(:seed, :depth)
  failed = Commands.run(chosen.map { |file| [RbConfig.ruby, "test/support/stressed.rb", file, *settings] })
  abort "Failed under stress: #{failed.map { |command| command[2] }.join(", ")}" if failed.any?
end
