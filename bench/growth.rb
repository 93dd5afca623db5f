# frozen_string_literal: true

# Prints how much more user CPU time and peak host memory each kind of job takes at ten times the size. Fails at 30,
# where a linear job takes 10 and a quadratic one 100.
#   ruby bench/growth.rb                   on the GPU, if there is one
#   CUMO_BACKEND=cpu ruby bench/growth.rb
# Each measurement has a process of its own, since a process's peak never falls.
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
require "cumo"
require_relative "../test/support/growing_jobs"

# One job, at a size that takes long enough to measure and at ten times that.
module Growth
  LIMIT = 30
  LEAST_SECONDS = 0.04
  # Less than this is the heap's noise, and counts as this much.
  LEAST_MEGABYTES = 4.0
  # Ends a job that grows so fast that it would not finish.
  CPU_SECONDS = 60
  WARM_UP = 200

  module_function

  # Without the system's time, which goes on page faults. A fault costs more as a virtual machine fills up.
  def cpu_time = Process.times.utime

  def megabytes(field) = Integer(File.read("/proc/self/status")[/#{field}:\s*(\d+) kB/, 1]) / 1024.0

  def seconds(job, size)
    start = cpu_time
    GrowingJobs.finish(job, size)
    Cumo.synchronize
    cpu_time - start
  end

  # The block's numbers, from a child in which the job has loaded its libraries and kernels.
  def apart(job)
    answer = IO.popen("-") do |child|
      next child.read if child

      Process.setrlimit(:CPU, CPU_SECONDS)
      seconds(job, WARM_UP)
      puts yield
    end
    Process.last_status.success? ? answer.split.map(&:to_f) : abort("A job did not finish: #{Process.last_status}")
  end

  # Two runs must be slow, since the first at a new size may compile a kernel.
  def size_for(job)
    sizes = Enumerator.produce(WARM_UP) { |size| size * 3 / 2 }
    apart(job) { sizes.find { |size| 2.times.all? { seconds(job, size) >= LEAST_SECONDS } } }.first.to_i
  end

  def cost(job, size)
    apart(job) do
      before = megabytes("VmRSS")
      first = seconds(job, size)
      peak = [megabytes("VmHWM") - before, LEAST_MEGABYTES].max
      [[first, seconds(job, size)].min, peak]
    end
  end

  def proportionate?(name, job)
    size = size_for(job)
    small, large = [size, size * 10].map { |n| cost(job, n) }
    time, memory = large.zip(small).map { |pair| pair.reduce(:/) }
    within = [time, memory].max < LIMIT
    puts format("%-30s %8d %8.2f s %6.1fx %8.0f MB %6.1fx%s", name, size, large[0], time, large[1], memory,
                within ? "" : "  too steep")
    within
  end

  def all_proportionate?
    puts "#{"n".rjust(39)}    CPU time at 10n       Memory at 10n"
    GrowingJobs::ALL.map { |name, job| proportionate?(name, job) }.all?
  end
end

$stdout.sync = true
exit(Growth.all_proportionate?)
