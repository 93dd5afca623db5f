# frozen_string_literal: true

require "test/unit"

# The extension's includes follow the layers of docs/architecture.md.
# Runs in one configuration.
class LayersTest < Test::Unit::TestCase
  ROOT = File.expand_path("../../ext/cumo", __dir__)
  # Each layer may include itself and those before it. NVRTC compiles the formulas, which need nothing and serve all.
  LAYERS = %w[kernel/formulas base memory kernel graph schedule backend runtime ops ruby].freeze
  # These are reached only through backend/backend.h. NVRTC has no more than the skeletons and the formulas.
  BACK_ENDS = %w[backend/cpu backend/cuda].freeze
  SKELETONS = "backend/cuda/kernels/device"
  PUBLIC = "include/cumo"
  ALLOWED = {
    **LAYERS.each_with_index.to_h { |layer, i| [layer, LAYERS.first(i)] },
    **BACK_ENDS.to_h { |folder| [folder, LAYERS[..LAYERS.index("backend")]] },
    SKELETONS => %w[kernel/formulas], PUBLIC => []
  }.freeze
  EXTRAS = { "ruby" => ["Ruby", PUBLIC], PUBLIC => %w[Ruby], "backend/cuda" => ["CUDA", SKELETONS] }.freeze
  FOREIGN = { "Ruby" => %r{\Aruby(\.h|/)}, "CUDA" => /\A(cu(da|b|dnn|fft|rand|solver|sparse)|nv|nccl|thrust)/ }.freeze
  SOURCES = Dir.glob("**/*.{c,h,cu,cuh}", base: ROOT).freeze

  def layer_of(file) = ALLOWED.keys.select { |folder| file.start_with?("#{folder}/") }.max_by(&:size)

  # The layer or the product that a header belongs to, or nil for the system's.
  def home_of(header, folder)
    path = [File.join(ROOT, folder), ROOT].map { File.expand_path(header, _1) }.find { File.file?(_1) }
    return layer_of(path.delete_prefix("#{ROOT}/")) if path

    FOREIGN.find { |_, names| names.match?(header) }&.first
  end

  def strays(file, text)
    layer = layer_of(file)
    allowed = [nil, layer, *ALLOWED.fetch(layer), *EXTRAS[layer]]
    headers = text.scan(/^\s*#\s*include\s*["<](.+?)[">]/).flatten
    headers.reject { |header| allowed.include?(home_of(header, File.dirname(file))) }
  end

  test "no layer includes a header from above it, beside it or past the back ends' interface" do
    found = SOURCES.to_h { |file| [file, strays(file, File.binread(File.join(ROOT, file)))] }
    assert_empty(found.reject { |_, headers| headers.empty? })
  end

  data("upwards" => %w[memory/pool.c graph/array.h], "by a relative path" => %w[memory/pool.c ../graph/array.h],
       "to a back end" => %w[ops/view.c backend/cpu/cpu.h],
       "to the other back end" => %w[backend/cuda/copy.c backend/cpu/cpu.h],
       "to Ruby" => %w[ops/view.c ruby/thread.h], "to CUDA" => %w[ruby/engine.c cuda.h])
  test "a stray include is noticed" do |(file, header)|
    assert_equal([header] * 2, strays(file, "#include <stdio.h>\n#include <#{header}>\n#include \"#{header}\"\n"))
  end
end
