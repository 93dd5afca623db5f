# frozen_string_literal: true

require "test/unit"

# The extension's includes follow the layers of docs/architecture.md.
# Runs in one configuration.
class LayersTest < Test::Unit::TestCase
  ROOT = File.expand_path("../ext/cumo", __dir__)
  # What the files of each folder may include, besides each other and the system's headers. Nothing names cpu or cuda,
  # so they are reached through core/backend.h. NVRTC compiles the formulas and the skeletons, and has no more.
  ALLOWED = {
    "include/cumo" => %w[Ruby],
    "ruby" => %w[Ruby include/cumo expr core op op/formulas],
    "expr" => %w[core op op/formulas],
    "cpu" => %w[core op op/formulas],
    "cuda" => %w[CUDA core op op/formulas cuda/device],
    "cuda/device" => %w[op/formulas],
    "core" => %w[op op/formulas],
    "op" => %w[core op/formulas],
    "op/formulas" => []
  }.freeze
  FOREIGN = { "Ruby" => %r{\Aruby(\.h|/)}, "CUDA" => /\A(cu(da|b|dnn|fft|rand|solver|sparse)|nv|nccl|thrust)/ }.freeze
  SOURCES = Dir.glob("**/*.{c,h,cu,cuh}", base: ROOT).freeze

  # The folder or the product that a header belongs to, or nil for the system's.
  def home_of(header, folder)
    path = [File.join(ROOT, folder), ROOT].map { File.expand_path(header, _1) }.find { File.file?(_1) }
    return File.dirname(path).delete_prefix("#{ROOT}/") if path

    FOREIGN.find { |_, names| names.match?(header) }&.first
  end

  def strays(file, text)
    folder = File.dirname(file)
    allowed = [nil, folder, *ALLOWED.fetch(folder)]
    text.scan(/^\s*#\s*include\s*["<](.+?)[">]/).flatten.reject { |header| allowed.include?(home_of(header, folder)) }
  end

  test "no layer includes a header from above it, beside it or past the back ends' interface" do
    assert_equal(ALLOWED.keys.sort, SOURCES.map { |file| File.dirname(file) }.uniq.sort)
    found = SOURCES.to_h { |file| [file, strays(file, File.binread(File.join(ROOT, file)))] }
    assert_empty(found.reject { |_, headers| headers.empty? })
  end

  data("upwards" => %w[core/pool.c expr/node.h], "by a relative path" => %w[core/pool.c ../expr/node.h],
       "to a back end" => %w[expr/node.c cpu/cpu.h], "to the other back end" => %w[cuda/copy.c cpu/cpu.h],
       "to Ruby" => %w[expr/node.c ruby/thread.h], "to CUDA" => %w[ruby/engine.c cuda.h])
  test "a stray include is noticed" do |(file, header)|
    assert_equal([header] * 2, strays(file, "#include <stdio.h>\n#include <#{header}>\n#include \"#{header}\"\n"))
  end
end
