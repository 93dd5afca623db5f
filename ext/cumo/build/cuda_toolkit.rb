# frozen_string_literal: true

require "open3"
require "shellwords"
require_relative "../../../lib/cumo/switch"

# Finds the CUDA Toolkit, and the architectures that nvcc should compile for.
class CudaToolkit
  SUPPORTED = (12..13)
  HEADERS = %w[cuda.h nvrtc.h].freeze
  OLDEST_ARCHITECTURE = 75

  attr_reader :root

  # CUMO_BUILD_CUDA as true or false, or nil when it leaves the choice to the build.
  def self.wanted = Cumo.const_get(:Switch).read("CUMO_BUILD_CUDA", nil)

  # Returns nil when there is none. CUDA_HOME or CUDA_PATH, when set, is the only place to look.
  def self.find
    chosen = ENV.values_at("CUDA_HOME", "CUDA_PATH").find { |path| path && !path.empty? }
    on_path = ENV.fetch("PATH", "").split(File::PATH_SEPARATOR).map { |folder| File.join(folder, "nvcc") }
    candidates = chosen ? [File.join(chosen, "bin/nvcc")] : [*on_path, "/usr/local/cuda/bin/nvcc", "/opt/cuda/bin/nvcc"]
    nvcc = candidates.find { |path| File.file?(path) && File.executable?(path) }
    new(File.expand_path("../..", nvcc)) if nvcc
  end

  def initialize(root)
    @root = root
  end

  def nvcc = File.join(root, "bin/nvcc")
  def include_folder = folder_with(HEADERS, "include")
  def library_folder = folder_with(["libcudart_static.a"], "lib64", "lib", "lib/*-linux-gnu")
  def version = @version ||= output_of(nvcc, "--version")[/release (\d+\.\d+)/, 1]

  # Why this toolkit cannot build Cumo, or nil.
  def defect
    return "its version is #{version.inspect}, and Cumo needs CUDA 12 or 13" unless SUPPORTED.cover?(version.to_i)
    return "it lacks #{HEADERS.join(" or ")}" unless include_folder

    "it lacks libcudart_static.a" unless library_folder
  end

  # CUMO_NVCC_GENERATE_CODE, else CUMO_CUDA_ARCHITECTURES, else the local cards' own code, else PTX for any card.
  def generate_code_flags
    requested = ENV.fetch("CUMO_NVCC_GENERATE_CODE", "").split
    requested = code_for(chosen_architectures) if requested.empty?
    requested.map { |code| "--generate-code=#{code}".shellescape }
  end

  private

  # Machine code for each, and the newest one's PTX, which the driver compiles for the cards that come after it.
  def code_for(architectures)
    newest = architectures.max || OLDEST_ARCHITECTURE
    codes = (architectures - [newest]).sort.map { |sm| "arch=compute_#{sm},code=sm_#{sm}" }
    codes << "arch=compute_#{newest},code=[#{"sm_#{newest}," if architectures.any?}compute_#{newest}]"
  end

  def chosen_architectures
    words = ENV.fetch("CUMO_CUDA_ARCHITECTURES", "").split(/[\s,;]+/).reject(&:empty?)
    return local_architectures if words.empty?

    # A card runs the code of an earlier one with the same major version.
    words == ["all"] ? architectures.uniq { |sm| sm / 10 } : words.map { |word| architecture_named(word) }.uniq
  end

  def architecture_named(word)
    architectures.find { |sm| [sm.to_s, "sm_#{sm}", sm.fdiv(10).to_s].include?(word) } or
      abort "CUMO_CUDA_ARCHITECTURES must be all, or some of #{architectures.join(",")}, not #{word.inspect}."
  end

  def architectures
    known = output_of(nvcc, "--list-gpu-code").scan(/sm_(\d+)/).flatten.map(&:to_i)
    known.select { |sm| sm >= OLDEST_ARCHITECTURE }.sort.uniq
  end

  def local_architectures
    capabilities = output_of("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    capabilities.scan(/^(\d+)\.(\d)$/).map { |parts| parts.join.to_i } & architectures
  end

  def folder_with(files, *folders)
    patterns = folders.flat_map { |folder| ["targets/*-linux/#{folder}", folder] }
    found = Dir.glob(patterns, base: root).map { |folder| File.join(root, folder) }
    found.find { |folder| files.all? { |file| File.exist?(File.join(folder, file)) } }
  end

  def output_of(*command)
    output, status = Open3.capture2e(*command)
    status.success? ? output : ""
  rescue SystemCallError
    ""
  end
end
