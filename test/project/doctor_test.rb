# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"
require "fileutils"
require "tmpdir"
require_relative "../support/missing_library"

class DoctorTest < Test::Unit::TestCase
  include MissingLibrary

  SUBJECTS = ["Ruby", "Cumo", "Back end", "Card", "Driver", "Kernel cache", "NVRTC", "cuBLAS", "cuSOLVER", "cuSPARSE",
              "cuDNN", "NCCL", "OpenBLAS", "MPI", "red-arrow", "Self-test"].freeze
  ROW = /^(ok|missing|skipped|FAILED) +(.{13}) (.*(?:\n {9}.*)*)/

  setup { @folder = Dir.mktmpdir }
  teardown { FileUtils.remove_entry(@folder) }

  # The exit status, and each subject's state and text. +prelude+ runs first.
  def doctor(prelude = "", root: ROOT, **variables)
    output, errors, status = run_ruby("#{prelude}\nARGV.replace(%w[doctor]); load '#{root}/exe/cumo'", **variables)
    assert_match(/^Cumo (works|has a fault)/, output, errors)
    [status.exitstatus, output.scan(ROW).to_h { |state, subject, text| [subject.strip, "#{state}: #{text}"] }]
  end

  def with_nvidia_smi(listing)
    File.write("#{@folder}/nvidia-smi", "#!/bin/sh\necho '#{listing}'\n", perm: 0o755)
    "#{@folder}:#{ENV.fetch("PATH")}"
  end

  test "a working installation is described, and all that it lacks has a cure" do
    status, rows = doctor
    assert_equal([0, SUBJECTS], [status, rows.keys], rows.inspect)
    assert_match(/\Aok: #{Cumo.backend}: /, rows["Back end"])
    assert_match(/\Aok: right on the #{gpu? ? "GPU" : "CPU"}/, rows["Self-test"])
    assert_match(gpu? ? /\Aok: .*libcublas\.so/ : /\Askipped/, rows["cuBLAS"])
    assert_empty(rows.values.grep(/\Amissing/).grep_v(/Cure: /))
  end

  test "the libraries' trials get their answers on this back end" do
    require "cumo/doctor"
    trials = Cumo.const_get(:Doctor)::Trials
    assert_nothing_raised { %i[product solution sparse_product convolution].each { trials.public_send(_1) } }
  end

  test "missing optional parts are named, and are no failure" do
    File.write("#{@folder}/file", "")
    status, rows = doctor(**PLAIN_CPU, CUMO_BLAS: "OFF", CUMO_MPI_LIBRARY: "#{@folder}/libmpi.so",
                                       CUMO_CACHE_DIR: "#{@folder}/file/cache")
    assert_equal(0, status)
    assert_match(/\Amissing.*Cure: .*libopenblas0/m, rows["OpenBLAS"])
    assert_match(/\Amissing: #{@folder}.libmpi.so.*Cure: .*openmpi-bin/m, rows["MPI"])
    assert_match(/\Amissing.*file is not a folder.*Cure: .*CUMO_CACHE_DIR/m, rows["Kernel cache"])
  end

  test "a wrong answer fails" do
    status, rows = doctor("require 'cumo'; Cumo::Int64.prepend(Module.new { def sort = self })", **PLAIN_CPU)
    assert_equal(1, status)
    assert_match(/\AFAILED: a sort gave a wrong answer/, rows["Self-test"])
  end

  test "an extension that does not load is explained, and the card and the cache are still shown" do
    FileUtils.mkdir_p("#{@folder}/lib/cumo")
    FileUtils.cp_r("#{ROOT}/exe", @folder)
    File.write("#{@folder}/lib/cumo/cumo.so", "not a library")
    File.chmod(0o777, @folder)
    path = with_nvidia_smi("Tesla T4, 7.5, 15360 MiB, 535.104.05")
    status, rows = doctor(root: @folder, PATH: path, CUMO_CACHE_DIR: @folder)
    assert_equal(1, status)
    assert_match(/\AFAILED: .*does not load.*cumo\.so.*Cure: .*gem pristine cumo/m, rows["Cumo"])
    assert_equal("ok: Tesla T4, compute capability 7.5, 15360 MiB", rows["Card"])
    assert_equal("ok: 535.104.05", rows["Driver"])
    assert_match(/\Amissing: other users can change/, rows["Kernel cache"])
  end

  test "a bad setting is named" do
    status, rows = doctor(CUMO_HOST_LIMIT: "many")
    assert_equal(1, status)
    assert_match(/CUMO_HOST_LIMIT must be.*Cure: Correct that variable/m, rows["Cumo"])
  end

  test "a GPU that is demanded and cannot be used fails, with the cause" do
    status, rows = doctor(CUMO_BACKEND: "cuda", CUDA_VISIBLE_DEVICES: "")
    assert_equal(1, status)
    assert_match(/\AFAILED: CUMO_BACKEND is cuda, but .*(install|nvidia-smi)/, rows["Back end"])
    assert_match(/\Askipped/, rows["Self-test"])
    assert_equal(["Back end"], rows.select { |_, row| row.start_with?("FAILED") }.keys)
  end

  test "a card that Cumo does not use fails" do
    omit_if(gpu?, "needs a machine without a GPU")
    path = with_nvidia_smi("Tesla T4, 7.5, 15360 MiB, 535.104.05")
    status, rows = doctor(PATH: path, CUMO_BACKEND: nil, CUDA_VISIBLE_DEVICES: nil)
    assert_equal([1, "FAILED"], [status, rows["Back end"][/\w+/]])
  end

  test "on a GPU, each missing library has its package" do
    report = without_library("libcudnn.so.9", "libnccl.so.2", code: <<~RUBY)
      IO.popen([RbConfig.ruby, "#{ROOT}/exe/cumo", "doctor"], &:read)
    RUBY
    assert_match(/^missing +cuDNN.*\n +Cure: .*libcudnn9-cuda-1\d.*\nmissing +NCCL.*\n +Cure: .*libnccl2/, report)
  end

  test "the command gives its version, and refuses what it does not know" do
    version, refusal = %w[--version nurse].map { |word| run_ruby("ARGV << '#{word}'; load '#{ROOT}/exe/cumo'") }
    assert_equal(["cumo #{Cumo::VERSION}\n", 0], [version.first, version.last.exitstatus])
    assert_equal(2, refusal.last.exitstatus)
    assert_match(/no command "nurse".*Usage/m, refusal[1])
  end
end
