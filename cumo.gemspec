# frozen_string_literal: true

require_relative "lib/cumo/version"

Gem::Specification.new do |spec|
  spec.name = "cumo"
  spec.version = Cumo::VERSION
  spec.authors = ["The Cumo maintainers"]
  spec.summary = "N-dimensional arrays with Numo's interface, on CUDA GPUs and CPUs"
  spec.description = "Runs Numo::NArray code as fused kernels on an NVIDIA GPU, or vectorised and threaded on the CPU."
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.files = Dir.glob(
    %w[{README,CHANGELOG}.md LICENSE docs/*.{md,svg} {examples,lib}/**/*.rb sig/**/*.rbs ext/**/*.{c,h,cu,cuh,rb,map}],
    base: __dir__
  )
  spec.bindir = "exe"
  spec.executables = ["cumo"]
  spec.extensions = ["ext/cumo/extconf.rb"]
  spec.add_dependency "csv", "~> 3.2"
end
