# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "fileutils"
require "tmpdir"

# Which cards a build compiles for. Scripts stand in for nvcc and nvidia-smi.
class ArchitecturesTest < Test::Unit::TestCase
  UNSET = { CUMO_NVCC_GENERATE_CODE: nil, CUMO_CUDA_ARCHITECTURES: nil }.freeze

  def choose(cards: "", **variables)
    Dir.mktmpdir do |root|
      Dir.mkdir("#{root}/bin")
      { "nvcc" => "sm_50 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_103 sm_120", "nvidia-smi" => cards }
        .each { |tool, words| File.write("#{root}/bin/#{tool}", "#!/bin/sh\nprintf '%s\\n' #{words}\n", perm: 0o755) }
      output, errors, = run_ruby(<<~RUBY, PATH: "#{root}/bin", **UNSET, **variables)
        require "#{ROOT}/ext/cumo/build/cuda_toolkit"
        print CudaToolkit.new("#{root}").generate_code_flags.flat_map(&:shellsplit).map { _1[/,code=(.*)/, 1] }.join(" ")
      RUBY
      output + errors
    end
  end

  test "by default, the local cards, or else PTX for any card" do
    assert_equal("sm_86 [sm_90,compute_90]", choose(cards: "9.0 8.6 9.0"))
    assert_equal("[compute_75]", choose)
  end

  test "all is one of each generation from Turing on" do
    assert_equal("sm_75 sm_80 sm_90 sm_100 [sm_120,compute_120]", choose(cards: "9.0", CUMO_CUDA_ARCHITECTURES: "all"))
  end

  test "a list may be spelled in the usual ways, and nvcc's own words win" do
    assert_equal("sm_75 sm_89 [sm_100,compute_100]", choose(CUMO_CUDA_ARCHITECTURES: "10.0, sm_75;89"))
    assert_equal("sm_80", choose(CUMO_CUDA_ARCHITECTURES: "all", CUMO_NVCC_GENERATE_CODE: "arch=compute_80,code=sm_80"))
  end

  test "an unknown or too old architecture stops the build" do
    assert_match(/must be all, or some of 75,80,.*not "70"/, choose(CUMO_CUDA_ARCHITECTURES: "70"))
  end
end
