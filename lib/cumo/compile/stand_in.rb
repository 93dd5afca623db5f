# frozen_string_literal: true

module Cumo
  # What a compiled block has in place of a Ruby number that differs from call to call. It has Ruby's arithmetic, and
  # refuses to be read. Compile::Computed comes from the arguments alone, and Compile::Reduced from an array.
  #
  # Each kind gives the binding an `example` of its class, and its value as an `operand` of some dtype.
  class StandIn < Numeric
    BINARY = %i[+ - * / % ** & | ^ << >> div fdiv quo modulo remainder pow gcd lcm].freeze
    UNARY = %i[-@ ~ abs magnitude abs2 real imag imaginary conj conjugate succ next pred floor ceil round truncate
               arg angle phase bit_length numerator denominator clamp].freeze
    COMPARISONS = { :< => :lt, :<= => :le, :> => :gt, :>= => :ge }.freeze
    OWN = %i[coerce +@ divmod integer? real? singleton_method_added].freeze
    TESTS = %i[== === eql? hash zero? nonzero? positive? negative? even? odd? nan? finite? infinite? between?].freeze
    CLASSES = [Integer, Float, Rational, Complex].freeze
    # Complex's own methods would take a real number apart, where they ask any other to coerce.
    COMPLEX_METHODS = %w[+ - * / ** quo fdiv Complex].freeze
    MOST_TERMS = 8

    # The engine calls this where it would give a Ruby number.
    def self.of(array) = Compile::Reduced.new(array)

    # Bounds that Ruby can compare at each call spare clip its check, and the wait for it.
    def self.ordered?(low, high)
      return true if Float::INFINITY.eql?(high) || (-Float::INFINITY).eql?(low)

      bounds = [low, high]
      bounds.all?(Numeric) && bounds.none?(Compile::Reduced) && Compile::Trace.current.formulas.guard(low, :<=, high)
    end

    # Each of the names calls that private method. As source, since only the Ractor that defined a method with a block
    # can call it.
    def self.route(names, handler)
      names.each { |name| class_eval(<<~RUBY, __FILE__, __LINE__ + 1) }
        def #{name}(*arguments) = #{handler}(:#{name}, arguments) # def +(*arguments) = operate(:+, arguments)
      RUBY
    end
    private_class_method :route

    # Whatever a number can do beyond the lists needs its value.
    route([*CLASSES.flat_map(&:instance_methods).uniq - Object.instance_methods, :to_s] - OWN - TESTS - BINARY - UNARY -
          COMPARISONS.keys, :refuse_reading)
    route(TESTS, :refuse_test)
    route(BINARY, :operate)
    route(UNARY, :transform)
    route(COMPARISONS.keys, :compare)
    route(%i[lt le gt ge eq ne], :compare_as_array)

    def +@ = self

    # Ruby's quotient of Floats agrees with the remainder, which that of div need not.
    def divmod(other)
      return other.coerce(self).first.send(:divmod, other) if other.is_a?(NArray)

      rest = self % other
      return [derive(:divmod, other).follow(&:first), rest] unless rest.is_a?(Compile::Reduced)

      multiple = self - rest #: untyped
      [rest.integer? ? div(other) : (multiple / other).round, rest]
    end

    def coerce(other)
      raise TypeError, "#{other.class} can't be coerced into #{example.class}" unless other.is_a?(Numeric)

      [Compile::Trace.current.formulas.constant(other), self]
    end

    # A Range compares its ends, and t...(t + 4) has the same length in every call.
    def <=>(other) = 0 <=> (distance_to(other) || refuse_test("<=>"))

    def is_a?(type) = CLASSES.include?(type) ? example.is_a?(type) : super
    alias kind_of? is_a?
    def instance_of?(type) = CLASSES.include?(type) ? example.instance_of?(type) : super

    # Ruby asks this before it converts an object, which should not tie the trace to one class.
    def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
      answers = [1, 1.0, 1r, 1i].map { |number| number.respond_to?(name, include_all) }
      answers.uniq.size == 1 ? answers.all? : example.respond_to?(name, include_all)
    end

    def class = example.class
    def frozen? = true
    def integer? = example.integer?
    def real? = !COMPLEX_METHODS.include?(caller_locations(1, 1)&.first&.base_label) && example.real?
    def inspect = "#<a number of a compiled block>"

    # By how much `other` is larger, if that is the same Integer in every call.
    def distance_to(other)
      return unless integer? && other.is_a?(Integer)

      difference = sum_of(terms_of(other), terms, -1)
      difference.fetch(nil, 0) if (difference.keys - [nil]).empty?
    end

    protected

    # An Integer as a sum: the multiple of each unknown, and a constant under nil.
    def terms = @terms || { identity => 1 }

    def with_terms(terms) = tap { @terms = terms if terms && terms.size <= MOST_TERMS }

    private

    def operate(name, others)
      return transform(name, others) unless others.size == 1

      other = NumoBridge.import(others.first)
      return reflect(name, other) if other.is_a?(NArray)
      return other.coerce(self).reduce(name) if other.is_a?(Compile::Masked)
      raise TypeError, "#{other.class} can't be coerced into #{example.class}" unless other.is_a?(Numeric)

      combine(name, other).with_terms(combined_terms(name, other))
    end

    def combine(name, other)
      [self, other].any?(Compile::Reduced) ? Compile::Arithmetic.combine(name, self, other) : derive(name, other)
    end

    def reflect(name, array)
      return Compile::Native.reflect(name, self, array) unless array.is_a?(RObject)

      refuse_reading("a RObject")
    end

    def compare(operator, others)
      others.all?(NArray) ? reflect(COMPARISONS.fetch(operator), others.first) : refuse_test(operator)
    end

    def compare_as_array(name, others) = reflect(name, NArray.cast(others.first))

    def terms_of(number) = number.is_a?(StandIn) ? number.terms : { nil => number }

    def sum_of(one, other, factor)
      sum = one.merge(other.transform_values { _1 * factor }) { |_, first, second| first + second }
      sum.reject { |_, multiple| multiple.zero? }
    end

    def combined_terms(name, other)
      others = terms_of(other)
      return sum_of(terms, others, name == :+ ? 1 : -1) if %i[+ -].include?(name)
      return unless name == :*

      constant, rest = terms.keys == [nil] ? [terms, others] : [others, terms]
      sum_of({}, rest, constant.fetch(nil)) if constant.keys == [nil]
    end

    def refuse_test(name, _arguments = nil)
      Compile::Trace.refuse "Ruby cannot test (#{name}) a number that differs from call to call, since a replay " \
                            "runs no Ruby. Use clamp, or lt and Cumo.where. A slice needs a fixed length, as " \
                            "t...(t + 4) has. #{cure}"
    end

    def refuse_reading(name, _arguments = nil)
      Compile::Trace.refuse "Ruby cannot read (#{name}) a number that differs from call to call, since a replay " \
                            "runs no Ruby. Use its arithmetic, such as x**0.5 for Math.sqrt(x), x * 1.0 for to_f and " \
                            "floor for to_i. #{cure}"
    end
  end
end
