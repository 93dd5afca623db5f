# frozen_string_literal: true

# Runs in one configuration.
require_relative "../test_helper"
require_relative "../support/python_session"

# Tensors cross to and from the real NumPy, PyTorch and CuPy, in a Python that has loaded Ruby.
class DLPackPeersTest < Test::Unit::TestCase
  include PythonSession

  LIBRUBY = File.read("/proc/self/maps")[%r{/.*/libruby.*$}]
  DTYPES = { "bool" => "Bit", "int8" => "Int8", "int16" => "Int16", "int32" => "Int32", "int64" => "Int64",
             "uint8" => "UInt8", "uint16" => "UInt16", "uint32" => "UInt32", "uint64" => "UInt64",
             "float16" => "HFloat", "float32" => "SFloat", "float64" => "DFloat", "complex64" => "SComplex",
             "complex128" => "DComplex" }.freeze
  SAMPLE = [[0, 1, 1], [1, 0, 1]].freeze

  # What the tests need of each GPU library. `stall` keeps the current stream busy for some 50 ms.
  GPU_PEERS = {
    torch: <<~PYTHON,
      import torch as xp
      dtypes = {**dtypes, "bfloat16": "BFloat"}
      Stream, using = xp.cuda.Stream, xp.cuda.stream
      handle = lambda stream: stream.cuda_stream
      new = lambda values, dtype: xp.tensor(values).to(getattr(xp, dtype)).cuda()
      zeros = lambda count: xp.zeros(count, dtype=xp.float32, device="cuda")
      copy = lambda target, source: target.copy_(source)
      stall = lambda: xp.cuda._sleep(100_000_000)
    PYTHON
    cupy: <<~PYTHON
      import cupy as xp
      Stream, using = lambda: xp.cuda.Stream(non_blocking=True), lambda stream: stream
      handle = lambda stream: stream.ptr
      new = lambda values, dtype: xp.array(values, dtype=dtype)
      zeros = lambda count: xp.zeros(count, dtype=xp.float32)
      copy = xp.copyto
      spin = xp.RawKernel('extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 100000000;); }', "spin")
      stall = lambda: spin((1,), (1,), ())
    PYTHON
  }.freeze

  def beside_ruby(code, **variables)
    omit_unless(LIBRUBY, "needs a Ruby that was built with --enable-shared")
    python(<<~PYTHON + code, root: Child::ROOT, libruby: LIBRUBY, dtypes: DTYPES, sample: SAMPLE, **variables)
      import gc, sys, weakref, numpy
      sys.path.insert(0, root + "/test/support")
      import embedded_ruby
      from embedded_ruby import Array, ask, run, take
      embedded_ruby.start(libruby, root + "/lib")
    PYTHON
  end

  def on_gpu(peer, code)
    needs_gpu
    beside_ruby(GPU_PEERS.fetch(peer) + code)
  end

  data(:versioned, [true, false])
  test "NumPy reads every dtype, and Cumo reads NumPy's" do |data|
    assert_equal(DTYPES.map { |name, dtype| [name, true, "Cumo::#{dtype}", true] }, beside_ruby(<<~PYTHON, **data))
      result = []
      for name, dtype in dtypes.items():
          seen = numpy.from_dlpack(Array(f"Cumo::{dtype}.cast({sample})", on_host=True, versioned=versioned))
          take("a", numpy.array(sample, dtype=name).__dlpack__(max_version=(1, 0) if versioned else None))
          result.append([seen.dtype.name, seen.tolist() == sample, *ask(f"[a.class.name, a.to_a == {sample}]")])
    PYTHON
  end

  test "NumPy and Cumo see each other's writes through strided views" do
    assert_equal([[[30, 70], [20, -1]], -1, [[0, 101, 2, 103], [4, 105, 6, 107]], [], [0, 3]], beside_ruby(<<~PYTHON))
      run("a = Cumo::Int32.new(2, 4).seq")
      seen = numpy.from_dlpack(Array("a[true, 2..].transpose.reverse(0)", on_host=True))
      run("a.inplace * 10")
      seen[1, 1] = -1
      own = numpy.arange(8.0).reshape(2, 4)
      take("b", own[::-1, 1::2].T.__dlpack__(max_version=(1, 0)))
      run("b.inplace + 100")
      edges = [numpy.from_dlpack(Array(code, on_host=True)).shape for code in ["Cumo::SFloat.cast(1)", "Cumo::SFloat.new(0, 3)"]]
      result = [seen.tolist(), ask("a[1, 2]"), own.tolist(), *edges]
    PYTHON
  end

  test "read-only arrays stay so, both ways" do
    assert_equal([false, true, [[0, 1], [0, 1]]], beside_ruby(<<~PYTHON))
      seen = numpy.from_dlpack(Array("Cumo::Int32[1, 2].freeze", on_host=True))
      take("a", numpy.broadcast_to(numpy.arange(2), (2, 2)).__dlpack__(max_version=(1, 0)))
      result = [seen.flags.writeable, *ask("[a.frozen?, a.to_a]")]
    PYTHON
  end

  test "each side keeps the other's memory exactly as long as it needs it" do
    assert_equal([7 * (2**16), true, 10, true], beside_ruby(<<~PYTHON))
      run("a = Cumo::Int32.new(2**16).fill(7)")
      seen = numpy.from_dlpack(Array("a", on_host=True))
      run("a.free; GC.start; Array.new(4) { Cumo::Int32.zeros(2**16).to_dlpack(device: :cpu) }")
      own = numpy.arange(5)
      watcher = weakref.ref(own)
      take("b", own.__dlpack__())
      del own
      result = [int(seen.sum()), watcher() is not None, ask("b.sum")]
      run("b.free")
      result.append(watcher() is None)
    PYTHON
  end

  data(:peer, GPU_PEERS.keys)
  test "a GPU library reads every dtype, and Cumo reads its own" do |data|
    results = on_gpu(data[:peer], <<~PYTHON)
      result = {}
      for name, dtype in dtypes.items():
          seen = xp.from_dlpack(Array(f"Cumo::{dtype}.cast({sample})"))
          take("a", new(sample, name).__dlpack__(stream=ask("Cumo::DLPack.stream")), stream=-1)
          result[name] = [str(seen.dtype).split(".")[-1] == name, seen.__dlpack_device__()[0] == 2, seen.tolist() == sample,
                          *ask(f"[a.class == Cumo::{dtype}, a.device == 0, a.to_a == {sample}]")]
    PYTHON
    assert_equal(results.merge(DTYPES).transform_values { [true] * 6 }, results)
  end

  data(:peer, GPU_PEERS.keys)
  test "a GPU library and Cumo share strided memory, and give it back" do |data|
    assert_equal([[[0, 3], [1, -1], [2, 5]], -1, [0, 11, 2, 13], 2**22], on_gpu(data[:peer], <<~PYTHON))
      run("a = Cumo::SFloat.new(2, 3).seq")
      seen = xp.from_dlpack(Array("a.transpose"))
      seen[1, 1] = -1
      own = new([0, 1, 2, 3], "int16")
      take("b", own[1::2].__dlpack__())
      run("b.inplace + 10; c = Cumo::SFloat.ones(2**20); Cumo.synchronize")
      result = [seen.tolist(), ask("a[1, 1]"), own.tolist()]
      gc.collect()
      kept = xp.from_dlpack(Array("c"))
      run("GC.start; GC.disable; c.free; held = Cumo::CUDA::MemoryPool.used_bytes")
      del kept
      result.append(ask("(held - Cumo::CUDA::MemoryPool.used_bytes).tap { GC.enable }"))
    PYTHON
  end

  # Loading a kernel waits for the device, so only the later rounds could show a race.
  data(:peer, GPU_PEERS.keys)
  test "each hand-over waits for the stream that is behind" do |data|
    assert_equal([[200, 3, 5, 9]] * 3, on_gpu(data[:peer], <<~PYTHON))
      result, count, stream = [], 2**26, Stream()
      for _ in range(3):
          with using(stream):
              mine, later = zeros(count), zeros(count)
              run(f"a = Cumo::SFloat.zeros({count}); 200.times {{ a.inplace + 1 }}")
              exported = float(xp.from_dlpack(Array("a")).min())

              stall()
              mine += 3
              take("b", mine.__dlpack__(stream=-1), stream=handle(stream))
              imported = ask("b.min")

              run("a.fill(5)")
              seen = xp.from_dlpack(Array("a"))
              stall()
              copy(later, seen)
              del seen
              run(f"a.free; a = Cumo::SFloat.zeros({count}).evaluate")
              released = float(later.min())

              run("200.times { a.inplace + 1 }; a.store(b * 3); b.free")
              mine *= 0
              result.append([exported, imported, released, ask("a.min")])
              run("a.free")
    PYTHON
  end
end
