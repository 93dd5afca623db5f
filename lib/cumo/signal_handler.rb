# frozen_string_literal: true

module Cumo
  # In a signal's handler, Ruby refuses to wait for a Mutex, and so to load a file.
  module SignalHandler
    # The handler may have interrupted a require that the loading has to wait for.
    LOAD_SECONDS = 10

    def self.running?
      Mutex.new.synchronize { false }
    rescue ThreadError
      true
    end

    # The constant that the block names, which it may have to autoload.
    def self.load(&)
      yield
    rescue ThreadError
      raise unless running?

      loader = start(&)
      return loader.value if loader.join(LOAD_SECONDS)

      raise ThreadError, "Cumo cannot load a library in this signal handler: require it before the signal comes"
    end

    # For code that takes a lock of its own, as zlib's streams do. A handler has another thread run it.
    def self.outside(&) = running? ? start(&).value : yield

    # Mutex#synchronize that a handler may call too. If it interrupted the lock's holder, the block runs at once.
    def self.synchronize(lock, &)
      return lock.synchronize(&) unless running?
      return yield if lock.owned?

      begin
        Thread.pass until lock.try_lock
        yield
      ensure
        lock.unlock if lock.owned?
      end
    end

    def self.start(&work)
      Thread.new do
        Thread.current.report_on_exception = false
        work.call
      end
    end
    private_class_method :start
  end
  private_constant :SignalHandler
end
