# frozen_string_literal: true

require "fileutils"
require "stringio"
require "zlib"
require_relative "../../support/gc_stress"
require_relative "../fuzzer"
require_relative "missing_method"
require_relative "props"

module Fuzz
  # Runs the code of one call, and judges how it ends.
  class Scene
    include Props

    # The call, or the making of its operands, raised an ordinary exception and changed nothing.
    class Refused < StandardError
    end

    # A stack that overflows is not among them: nesting has a limit.
    ORDINARY = [StandardError, NoMemoryError, NotImplementedError, LoadError].freeze
    MISCHIEF = %i[free shrink grow flatten freeze collect give_up].freeze
    LARGEST_READ = 100_000

    # The Method that the last play ran, or nil if its operands raised first or it could not take so many.
    attr_reader :entered

    # +code+ is attempt(@receiver = ..., name, arguments...), perhaps after +stress+.
    def initialize(code)
      @mischief = MISCHIEF[Zlib.crc32(code) % MISCHIEF.size]
      @script = instance_eval(["lambda do", code, "end"].join("\n"), "case")
    end

    # The call may write in +folder+, which is emptied afterwards.
    def play(folder)
      @operands = []
      @meddled = @returned = false
      @entered = nil
      Dir.chdir(folder) { quietly(&@script) }
    rescue Fuzzer::WrongAnswer
      raise
    rescue *ORDINARY => e
      raise Refused, e.class.name
    ensure
      restore_settings
      Dir.each_child(folder) { |name| FileUtils.rm_rf(File.join(folder, name)) }
    end

    def itself_again = @receiver

    def stress = @stress = GcStress.new(Random.new(0), calls: 1, collections: 20, compactions: 0)

    def attempt(receiver, name, *arguments, **keywords, &block)
      @operands = within([receiver, arguments, keywords.values])
      before = contents
      call = -> { enter(receiver.public_method(name), arguments, keywords, &block) }
      read(@stress ? @stress.around(&call) : call.call)
    rescue *ORDINARY => e
      changed = !@meddled && !@returned && contents != before
      raise changed ? Fuzzer::WrongAnswer.new("an operand was changed by a call that raised #{e.inspect}") : e
    end

    # Changes every array and list that the call was given, under its feet. The result is truthy.
    def meddle(mischief = @mischief)
      first = !@meddled
      @meddled = true
      give_up if mischief == :give_up
      GC.start(full_mark: false) if mischief == :collect && first
      @operands.each { |operand| tolerating { change(operand, mischief) } } if first
      self
    end

    def give_up
      @meddled = true
      raise "given up"
    end

    private

    def enter(method, arguments, keywords, &)
      @entered = method
      method.call(*arguments, **keywords, &)
    rescue NameError => e
      raise unless MissingMethod.new(e, method.receiver, method.name, arguments + keywords.values).fault?

      raise Fuzzer::WrongAnswer, "#{e.class} at #{e.backtrace.first}: #{e.message[0, 200]}"
    rescue ArgumentError => e
      given = [arguments.size, arguments.size + keywords.size.clamp(0, 1)].join("|")
      @entered = nil if e.message.b.match?(/\A(wrong number of arguments \(given (#{given}),|missing keyword)/)
      raise
    end

    def change(array, mischief)
      return change_list(array, mischief) if array.is_a?(Array)

      case mischief
      when :free, :freeze then array.public_send(mischief)
      when :flatten then array.reshape!(array.size)
      when :shrink then array.marshal_load(array.class.zeros(1).marshal_dump)
      when :grow then array.marshal_load(array.class.zeros(5, 4, 3, 2, 2).marshal_dump)
      end
    end

    def change_list(list, mischief) = mischief == :grow ? list.concat([[1, 2]] * 100) : list.clear

    # The arrays and lists in +value+.
    def within(value, depth = 4)
      case value
      when Array then depth.zero? ? [] : [*value.flat_map { within(_1, depth - 1) }, *([value] if depth < 3)]
      when Cumo::NArray then [value]
      else []
      end
    end

    def contents
      @operands.grep(Cumo::NArray).map { |array| [tolerating { array.shape }, tolerating { elements_of(array) }] }
    end

    def elements_of(array) = array.is_a?(Cumo::RObject) ? array.to_a.inspect : array.dup.to_binary

    # A wrong result may fault only when it is computed.
    def read(result)
      @returned = true
      contents
      case result
      when Enumerator, Cumo::Data::Loader then tolerating { result.first(2) }
      when Cumo::DataFrame, Cumo::DataFrame::Column, Cumo::Sparse::Matrix then tolerating { result.inspect }
      else within(result, 2).grep(Cumo::NArray).first(4).each { |array| tolerating { read_array(array) } }
      end
    end

    def read_array(array)
      array.inspect
      array.to_a if array.shape.reduce(1) { |size, extent| size * [extent, 1].max } <= LARGEST_READ
    end

    def tolerating
      yield
    rescue *ORDINARY => e
      e.class
    end

    def quietly
      streams = [$stdout, $stderr]
      $stdout = $stderr = StringIO.new
      yield
    ensure
      $stdout, $stderr = streams
    end

    # So that a case runs the same alone as after others.
    def restore_settings
      Cumo.enable_compatible_mode
      Cumo::CUDA::MemoryPool.disable
      Cumo::NArray.srand(0)
      Cumo::NArray.inspect_rows = 20
      Cumo::NArray.inspect_cols = 80
      tolerating { Cumo::CUDA::Runtime.cudaSetDevice(0) }
    end
  end
end
