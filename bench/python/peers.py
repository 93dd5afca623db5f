"""The Python libraries. `xp` is the module; the methods cover what they spell differently."""

import contextlib
import functools
import importlib
import os
import warnings


class Unavailable(Exception):
    """The peer cannot run on the device that Cumo uses."""


class NumPy:
    # Whether the row in hand is to run in a CUDA graph.
    captures = False

    def __init__(self, _device):
        self.numpy = self.xp = importlib.import_module("numpy")
        # The keywords that put a new array on the device.
        self.placement = {}

    def from_numpy(self, array):
        return array

    def to_numpy(self, array):
        return array

    def copy(self, array):
        """In row-major order."""
        return array.copy()

    def to_float32(self, array):
        return array.astype(self.xp.float32)

    def to_int32(self, array):
        return array.astype(self.xp.int32)

    def stddev(self, array, axis):
        """Of a sample, as Numo's is."""
        return array.std(axis, ddof=1)

    def bincount(self, array, length):
        """Every value is less than `length`."""
        return self.xp.bincount(array, minlength=length)

    def cumsum(self, array):
        """With no axis, which gives CuPy its scan for whole arrays."""
        return array.cumsum()

    def sort(self, array):
        return self.xp.sort(array)

    def erf(self, array):
        return importlib.import_module("scipy.special").erf(array)

    def put(self, array, index, value):
        """Gives the array with that part replaced, in place where the library can."""
        array[index] = value
        return array

    def add_to(self, array, index, value):
        part = array[index]
        part += value
        return array

    def compile(self, function, whole=True):
        """Unless `whole`, a compiler may leave parts of the function to Python."""
        return function

    def bind(self, program, *operands):
        """Gives a function that runs `program(self, *operands)`."""
        return functools.partial(self.compile(program), self, *operands)

    def bind_state(self, program, state, *operands):
        """The same for a program that takes a state first and gives the next, whose first item is the result."""
        compiled = self.compile(program)

        def work():
            nonlocal state
            state = compiled(self, state, *operands)
            return state[0]

        return work

    def synchronize(self):
        pass

    def reset_peak(self):
        """Gives the bytes of device memory that are in use."""
        return 0

    def watching_memory(self):
        """A context for the work whose peak is wanted."""
        return contextlib.nullcontext()

    def peak_bytes(self):
        """The most device memory that arrays have held since `reset_peak`, or None if the library cannot say."""
        return None


class CuPy(NumPy):
    def __init__(self, device):
        if device != "cuda":
            raise Unavailable("Cumo is on the CPU")
        super().__init__(device)
        self.xp = importlib.import_module("cupy")
        if not self.xp.is_available():
            raise Unavailable("it finds no GPU")
        self._peak = 0

    def from_numpy(self, array):
        return self.xp.asarray(array)

    def to_numpy(self, array):
        return array.get()

    def erf(self, array):
        return importlib.import_module("cupyx.scipy.special").erf(array)

    def synchronize(self):
        self.xp.cuda.runtime.deviceSynchronize()

    def reset_peak(self):
        self.xp.get_default_memory_pool().free_all_blocks()
        self._peak = self.xp.get_default_memory_pool().used_bytes()
        return self._peak

    def watching_memory(self):
        """The pool keeps no peak, so each allocation notes it."""

        class Hook(self.xp.cuda.MemoryHook):
            name = "peak"

            def malloc_postprocess(_hook, **_allocation):
                self._peak = max(self._peak, self.xp.get_default_memory_pool().used_bytes())

        return Hook()

    def peak_bytes(self):
        return self._peak


class PyTorch(NumPy):
    def __init__(self, device):
        super().__init__(device)
        self.xp = importlib.import_module("torch")
        self.device = self.xp.device(device)
        self.placement = {"device": self.device}
        if device == "cuda" and not self.xp.cuda.is_available():
            raise Unavailable("it finds no GPU")
        self.xp.set_float32_matmul_precision("highest")  # no TF32
        warnings.filterwarnings("ignore", message="The given NumPy array is not writable")

    def from_numpy(self, array):
        return self.xp.from_numpy(array).to(self.device, copy=True)

    def to_numpy(self, array):
        return array.cpu().numpy()

    def copy(self, array):
        return array.clone(memory_format=self.xp.contiguous_format)

    def to_float32(self, array):
        return array.float()

    def to_int32(self, array):
        return array.int()

    def stddev(self, array, axis):
        return array.std(axis)

    def bincount(self, array, length):
        """PyTorch's own waits for the largest value, so a graph cannot hold it."""
        counts = self.xp.zeros(length, dtype=self.xp.int32, **self.placement)
        return counts.index_add(0, array, self.xp.ones_like(array, dtype=self.xp.int32))

    def cumsum(self, array):
        return array.cumsum(0)

    def sort(self, array):
        return array.sort().values

    def erf(self, array):
        return self.xp.erf(array)

    def synchronize(self):
        if self.device.type == "cuda":
            self.xp.cuda.synchronize()

    def reset_peak(self):
        if self.device.type != "cuda":
            return 0
        self._start_cublas()
        self.xp.cuda.empty_cache()
        self.xp.cuda.reset_peak_memory_stats()
        return self.xp.cuda.memory_allocated()

    def peak_bytes(self):
        return self.xp.cuda.max_memory_allocated() if self.device.type == "cuda" else None

    def _start_cublas(self):
        """Each stream keeps a workspace for cuBLAS, which is no part of the program that first needs it."""
        square = self.xp.ones(8, 8, **self.placement)
        self.xp.addmm(square[0], square @ square, square)


class CompiledPyTorch(PyTorch):
    def __init__(self, device):
        # Rows compile side by side in many workers, so each does without a pool of compilers.
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
        super().__init__(device)
        # The default stream cannot be captured.
        self.stream = self.xp.cuda.Stream() if device == "cuda" else None

    def compile(self, function, whole=True):
        return self.xp.compile(function, dynamic=False, fullgraph=whole)

    def in_graph(self, work):
        """Gives a function that calls `work` once, since nothing may compile in a capture, and then replays it.

        A capture runs nothing, so each call is one step of a program that has a state.
        """
        cuda = self.xp.cuda
        graph, result, calls = cuda.CUDAGraph(), None, 0

        def replay():
            nonlocal result, calls
            calls += 1
            if calls == 1:
                cuda.synchronize()
                with cuda.stream(self.stream):
                    first = work()
                cuda.synchronize()
                return first
            if calls == 2:
                with cuda.graph(graph, stream=self.stream):
                    result = work()
            graph.replay()
            return result

        return replay

    def _start_cublas(self):
        super()._start_cublas()
        with self.xp.cuda.stream(self.stream):
            super()._start_cublas()
        self.synchronize()


class Jax(NumPy):
    def __init__(self, device):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        if device != "cuda":
            os.environ["JAX_PLATFORMS"] = "cpu"
        super().__init__(device)
        self.library = importlib.import_module("jax")
        self.xp = importlib.import_module("jax.numpy")
        if device == "cuda" and self.library.default_backend() != "gpu":
            raise Unavailable("it finds no GPU")
        self.library.config.update("jax_default_matmul_precision", "highest")  # no TF32
        self._executables = {}
        self._executable = self._result = None

    def from_numpy(self, array):
        return self.xp.asarray(array)

    def copy(self, array):
        return array

    def erf(self, array):
        return self.library.lax.erf(array)

    def bincount(self, array, length):
        return self.xp.bincount(array, length=length)

    def put(self, array, index, value):
        return array.at[index].set(value)

    def add_to(self, array, index, value):
        return self.put(array, index, array[index] + value)

    def bind(self, program, *operands):
        self._result = operands
        return functools.partial(self.jit(program), *operands)

    def bind_state(self, program, state, *operands):
        self._result = state, operands
        compiled = self.jit(program, donate_argnums=0)

        def work():
            nonlocal state
            state = compiled(state, *operands)
            return state[0]

        return work

    def synchronize(self):
        """JAX waits only for arrays. Its work runs in order, so the last result will do."""
        self.library.block_until_ready(self._result)

    def peak_bytes(self):
        """The allocator's peak cannot be reset, so this is what the compiler planned."""
        plan = self._executable.memory_analysis()
        if plan is None:
            return None
        results = plan.output_size_in_bytes - plan.alias_size_in_bytes
        return plan.argument_size_in_bytes + results + plan.temp_size_in_bytes

    def jit(self, program, **options):
        """Compiles at the first call, and keeps the executable for later rows with the same shapes."""
        executable = None

        def call(*arguments):
            nonlocal executable
            if executable is None:
                key = program, tuple(array.shape for array in self.library.tree.leaves(arguments))
                if key not in self._executables:
                    jitted = self.library.jit(functools.partial(program, self), **options)
                    self._executables[key] = jitted.lower(*arguments).compile()
                executable = self._executable = self._executables[key]
            self._result = executable(*arguments)
            return self._result

        return call


class Triton(PyTorch):
    """Its kernels work on PyTorch's arrays."""

    def __init__(self, device):
        if device != "cuda":
            raise Unavailable("Cumo is on the CPU")
        super().__init__(device)
        self.library = importlib.import_module("triton")


class PyArrow(NumPy):
    """Its columns are made from NumPy's arrays. It works on every core, whatever OMP_NUM_THREADS says."""

    def __init__(self, device):
        super().__init__(device)
        self.library = importlib.import_module("pyarrow")
        self.library.set_cpu_count(len(os.sched_getaffinity(0)))


PEERS = {
    "numpy": NumPy,
    "cupy": CuPy,
    "torch": PyTorch,
    "compile": CompiledPyTorch,
    "jax": Jax,
    "triton": Triton,
    "pyarrow": PyArrow,
}
