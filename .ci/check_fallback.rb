# frozen_string_literal: true

# Shows that a build with CUDA loads where no GPU can be used, computes on the CPU, and says why if told to insist.

require "open3"

ENV["CUDA_VISIBLE_DEVICES"] = ""
require "cumo"

sum = (Cumo::SFloat.new(100_000).seq >= 25_000).count_true
puts "Back end: #{Cumo.backend_description}"
abort "Expected 75000 from the CPU, not #{sum} from #{Cumo.backend}." unless Cumo.backend == :cpu && sum == 75_000

extension = $LOADED_FEATURES.grep(/cumo\.so\z/).first
exports = IO.popen(["nm", "--dynamic", "--defined-only", extension], &:readlines).map { |line| line.split.last }
abort "The extension exports more than Init_cumo: #{exports.first(10).join(" ")}" unless exports == ["Init_cumo"]

insist = "begin; Cumo.backend; rescue Cumo::CUDA::RuntimeError => e; print e.message; end"
refusal, = Open3.capture2({ "CUMO_BACKEND" => "cuda" }, RbConfig.ruby, "-Ilib", "-rcumo", "-e", insist)
puts "When told to insist: #{refusal}"
abort "CUMO_BACKEND=cuda did not raise." if refusal.empty?
abort "This is not the CUDA build." if refusal.include?("built without CUDA")
