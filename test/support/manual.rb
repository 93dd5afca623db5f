# frozen_string_literal: true

# The Ruby examples in the manual. In them, a line that ends in "# => value" must give that value.
module Manual
  ROOT = File.expand_path("../..", __dir__)
  PAGES = Dir.glob(["*.md", "docs/*.md"], base: ROOT).freeze
  SOURCES = Dir.glob("{lib,docs/api}/**/*.rb", base: ROOT).freeze
  CHECK = <<~'RUBY'
    def expect_from_manual(expected, actual)
      expected == actual or raise "the manual says #{expected.inspect}, but Cumo gives #{actual.inspect}"
    end
  RUBY

  # A script that runs the page's examples in turn, each with variables of its own, or nil if it has none.
  def self.script(page)
    text = File.read(File.join(ROOT, page), encoding: "UTF-8")
    examples = text.to_enum(:scan, /^```ruby\n(.*?)^```/m).map do |(example)|
      evaluation(example, "TOPLEVEL_BINDING.dup", page, Regexp.last_match)
    end
    ["require 'cumo'", CHECK, *examples].join("\n") if examples.any?
  end

  # The same for the @example tags of a Ruby file, which may use the names that ExampleScope gives.
  def self.comment_script(source)
    text = File.read(File.join(ROOT, source), encoding: "UTF-8")
    examples = text.to_enum(:scan, /^ *# @example.*\n((?: *#(?:   .*)?\n)*)/).map do |(comment)|
      match = Regexp.last_match
      raise "an @example of #{source} has no indented code" unless comment.match?(/\w/)

      evaluation(comment.gsub(/^ *#(?:   )?/, ""), "ExampleScope.new.variables", source, match)
    end
    ["require 'cumo'", "require 'support/example_scope'", CHECK, *examples].join("\n") if examples.any?
  end

  def self.evaluation(example, scope, file, match)
    "eval(#{checked(example).dump}, #{scope}, #{file.dump}, #{match.pre_match.count("\n") + 2})"
  end

  def self.checked(example) = example.gsub(/^(.*) # => (.*)$/, 'expect_from_manual(\2, (\1))')
end
