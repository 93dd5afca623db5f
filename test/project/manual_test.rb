# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require_relative "../support/manual"
require_relative "../support/ranks"
require "tmpdir"

class ManualTest < Test::Unit::TestCase
  include Ranks

  def assert_runs(script, ranks: nil)
    Dir.mktmpdir do |folder|
      script = "Dir.chdir(#{folder.dump})\n#{script}"
      _, errors, status = ranks ? run_ranks(ranks, "-e", script) : run_ruby(script)
      assert_predicate(status, :success?, errors)
    end
  end

  Manual::PAGES.each do |page|
    script = Manual.script(page) or next

    test "the examples of #{page}" do
      needs_gpu if page == "docs/cuda-kernels.md"
      assert_runs(script, ranks: (2 if page == "docs/distributed.md"))
    end
  end

  Manual::SOURCES.each do |source|
    script = Manual.comment_script(source) or next

    test "the examples in the comments of #{source}" do
      needs_gpu if source.start_with?("lib/cumo/cuda/")
      assert_runs(script)
    end
  end

  test "every @example is run" do
    tags = Manual::SOURCES.sum { |source| File.binread("#{Manual::ROOT}/#{source}").scan("@example").size }
    assert_compare(0, "<", tags)
    assert_equal(tags, Manual::SOURCES.filter_map { Manual.comment_script(_1) }.join("\n").scan(/^eval/).size)
  end

  test "an example that says something untrue fails" do
    _, errors, = run_ruby(Manual::CHECK + Manual.checked("1 + 1 # => 3"))
    assert_include(errors, "the manual says 3, but Cumo gives 2")
  end

  test "every link leads to a file, and to a heading in it" do
    broken = Manual::PAGES.flat_map do |page|
      prose = File.read("#{Manual::ROOT}/#{page}", encoding: "UTF-8").gsub(/^```.*?^```/m, "")
      links = prose.scan(%r{\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)})
      links.reject { |file, anchor| leads_somewhere?(page, file, anchor) }.map { |link| [page, *link] }
    end
    assert_empty(broken)
  end

  def leads_somewhere?(page, file, anchor)
    path = File.join(Manual::ROOT, file.empty? ? page : File.join(File.dirname(page), file))
    return File.exist?(path) unless anchor && File.file?(path)

    headings = File.read(path, encoding: "UTF-8").scan(/^#+ (.*)/).flatten
    headings.any? { |heading| heading.downcase.gsub(/[^\w -]/, "").tr(" ", "-") == anchor }
  end
end
