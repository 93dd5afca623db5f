# frozen_string_literal: true

require_relative "scene"

module Fuzz
  # Makes one call on fresh operands three times: plainly, in a compiled block that takes its arrays as arguments, and
  # in one that reaches them from outside.
  class CompiledScene < Scene
    Ending = Struct.new(:error, :result, :operands)

    def play(folder)
      plain, *compiled = %i[plainly with_arguments with_captures].map do |way|
        @way = way
        Cumo::NArray.srand(0)
        super
      end
      compiled.each { |ending| judge(plain, ending) }
      raise Refused, plain.error.class.name if plain.error
    end

    def attempt(receiver, name, *arguments, **keywords, &block)
      @operands = within([receiver, arguments, keywords.values])
      @entered = receiver.public_method(name)
      @before = contents
      call = ->(own, *rest) { own.public_send(name, *rest, **keywords, &block) }
      Ending.new(nil, described(send(@way, call, [receiver, *arguments])), contents)
    rescue *ORDINARY => e
      Ending.new(e, nil, contents)
    end

    private

    def plainly(call, values) = call.call(*values)

    def with_captures(call, values) = Cumo.compile { call.call(*values) }.call

    def with_arguments(call, values)
      places = values.each_index.select { |at| passable?(values[at]) }
      compiled = Cumo.compile do |*arrays|
        call.call(*values.dup.tap { |all| places.zip(arrays) { |at, array| all[at] = array } })
      end
      compiled.call(*values.values_at(*places))
    end

    def passable?(value)
      [Cumo::RObject, Cumo::Struct].none? { |type| value.is_a?(type) } && value.is_a?(Cumo::NArray) &&
        tolerating { value.shape }.is_a?(Array)
    end

    # NaN's payload may depend on the plan, so floats are compared as text.
    def elements_of(array) = array.size <= LARGEST_READ && array.size.positive? && array.dup.to_a.inspect

    def described(value)
      case value
      when Cumo::NArray then [value.class, tolerating { value.shape }, tolerating { elements_of(value) }]
      when Array then within(value, 2).grep(Cumo::NArray).first(4).map { |array| described(array) }
      when Numeric, true, false, nil then value.inspect
      else value.class
      end
    end

    def judge(plain, compiled)
      refused = compiled.error.is_a?(Cumo::TraceError) || (plain.error && compiled.error)
      # A trace reads the foreign arrays that the block can reach, which the plain call may never look at.
      refused ||= compiled.error&.message&.match?(/unallocated (NArray|Cumo::RObject)|never initialised/)
      return if refused ? compiled.operands == @before : compiled == plain

      raise Fuzzer::WrongAnswer, "plainly #{plain.inspect[0, 400]}, and compiled #{compiled.inspect[0, 400]}"
    end
  end
end
