# frozen_string_literal: true

require "cumo"
require "rbconfig"

module Faults
  # Puts test/native/fault_injector.c between this process's Cumo and what it calls.
  class Injector
    EXTENSION = $LOADED_FEATURES.grep(%r{/cumo\.so\z}).first
    SOURCES = %w[fault_injector stand_in_cuda].map { |name| File.expand_path("../native/#{name}.c", __dir__) }.freeze
    # The functions that make each kind of thing, and those that give it back.
    HOLDINGS = {
      "device blocks" => [/\AcuMemAlloc/, /\AcuMemFree(?!Host)/],
      "pinned blocks" => [/\AcuMemHostAlloc/, /\AcuMemFreeHost/],
      "events" => [/\AcuEventCreate/, /\AcuEventDestroy/],
      "streams" => [/\AcuStreamCreate/, /\AcuStreamDestroy/],
      "modules" => [/\AcuModuleLoad/, /\AcuModuleUnload/],
      **%w[cublas[^L] cublasLt cusolver cudnn cusparse nvrtc].to_h do |prefix|
        ["#{prefix[/\w+/]} objects", [/\A(?=#{prefix}).*create/i, /\A(?=#{prefix}).*destroy/i]]
      end
    }.freeze

    # Returns the library's path.
    def self.build(folder)
      own = File.expand_path("../../ext/cumo", __dir__)
      headers = [own, *RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")].map { |path| "-I#{path}" }
      library = File.join(folder, "fault_injector.so")
      system("cc", "-shared", "-fPIC", "-pthread", "-D_GNU_SOURCE", *headers, *SOURCES, "-o", library, exception: true)
      library
    end

    def self.cuda_build? = tool("nm").include?("cumo_driver_start")
    def self.tool(*command) = IO.popen([*command, EXTENSION], &:read)

    # Call it before Cumo's first use. Without +host+, the host's allocator is left alone.
    def initialize(library, stand_in: false, host: true)
      require library
      @base = File.foreach("/proc/self/maps").find { |line| line.include?(File.realpath(EXTENSION)) }.hex
      @symbols = read("nm", "-n", pattern: /^(\h+) [Tt] (\S+)$/)
      Native.watch(*engine_bounds, stand_in)
      read("readelf", "-rW", pattern: /^(\h+) +\h+ R_\w+(?:JUMP_SLOT|GLOB_DAT) +\h+ (\w+)/).each do |entry, name|
        Native.take_over(name, entry) if host || name.start_with?("dl")
      end
    end

    # From now on each chain of up to +depth+ callers gets one turn to fail. A trial has a :single fault; or it is
    # :relentless, and goes on to the next if one was absorbed, which reaches the work that is done only once; or it
    # is a :shortage, in which an allocator fails and goes on failing.
    def plan(mode, depth:, host:) = Native.plan(host, %i[relentless single shortage].index(mode), depth)

    # Runs the block with the next fault. Returns the last function that failed and its callers, or nil.
    def trial
      Native.arm
      yield
      victim, *callers = Native.disarm
      [victim, *callers.map { |address| function_at(address) }] if victim
    end

    # While the block runs, NVIDIA's functions that begin with +prefix+ take this much longer.
    def slowly(prefix, seconds)
      Native.delay(prefix, (seconds * 1000).round)
      yield
    ensure
      Native.delay(prefix, 0)
    end

    # Starts +work+ on a thread, and yields that while it is stuck in a function that begins with +prefix+.
    def stall(prefix, work)
      slowly(prefix, 3600) do
        thread = Thread.new(&work)
        thread.join(0.001) && raise("the work never called #{prefix}") until Native.delayed?
        yield thread
      end
    end

    # How many calls of the functions that begin with +prefix+ succeed during the block.
    def calls(prefix)
      before = successes(prefix)
      yield
      successes(prefix) - before
    end

    # How many of each kind of NVIDIA's things Cumo holds.
    def cuda_holdings
      successes = Native.successes
      HOLDINGS.transform_values do |patterns|
        patterns.map { |pattern| successes.sum { |name, count| pattern.match?(name) ? count : 0 } }.reduce(:-)
      end
    end

    # How many blocks of host memory each of Cumo's functions has out.
    def host_holdings = Native.block_owners.map { |address| function_at(address) }.tally

    private

    def successes(prefix) = Native.successes.sum { |name, count| name.start_with?(prefix) ? count : 0 }

    def read(*command, pattern:) = self.class.tool(*command).scan(pattern).map { |at, name| [@base + at.hex, name] }

    # The C runtime's frame_dummy comes just before the first of Cumo's functions, which may be a static one.
    def engine_bounds
      own = @symbols.select { |_, name| name.match?(/\A(frame_dummy|cumo_\w+|Init_cumo)\z/) }.map(&:first)
      raise "#{EXTENSION} was stripped of its symbols" if own.size < 2

      runtime, = @symbols.find { |address, name| address > own.last && name.include?("cuda") }
      [own.first, runtime || @symbols.last.first]
    end

    def function_at(address) = @symbols[@symbols.bsearch_index { |start, _| start >= address } - 1].last[/\w+/]
  end
end
