# frozen_string_literal: true

require "fileutils"

# The names and files that the examples in comments take for granted. The files go in the current folder.
class ExampleScope
  FILL = 'extern "C" __global__ void fill(float *x, float value) { x[threadIdx.x] = value; }'

  def initialize
    File.write("people.csv", "age,height,weight\n30,1.7,65\n40,1.8,80\n")
    FileUtils.mkdir_p("cifar-10-batches-bin")
    File.binwrite("cifar-10-batches-bin/data_batch_1.bin", "\1" * 3073 * 200)
  end

  def variables = binding

  def a = Cumo::SFloat.new(2, 3).seq
  alias b a
  alias w a
  alias matrix a

  def x = Cumo::SFloat.ones(32)
  def sales = Cumo::DataFrame.new(city: %w[Oslo Lima Oslo], price: [3.5, nil, 4.0])
  def frame = Cumo::DataFrame.new(x: [3.0, nil], y: [4.0, 1.0])
  def function = Cumo::CUDA::Compiler.new.compile_with_cache(FILL).get_function("fill")
  def train(*batch) = batch.each(&:evaluate)
end
