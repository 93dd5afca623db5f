# frozen_string_literal: true

module Fuzz
  # Tells whether a NameError or NoMethodError from a call is Cumo's fault. A bad argument must not surface as one.
  class MissingMethod
    # What an RObject's loops ask of its objects.
    OBJECT_ARITHMETIC = %i[+ - * / quo % ** & | ^ << >> -@ ~ < <= > >= <=> abs floor ceil round truncate divmod first
                           last].freeze
    DTYPES = [Cumo::DFloat, Cumo::Int32].freeze

    def initialize(error, receiver, name, arguments)
      @error = error
      @receiver = receiver
      @name = name
      @arguments = arguments
    end

    def fault? = !(about_a_name? || in_users_code? || no_object? || no_number? || dtype_lacks_it? || blank?)

    private

    def target
      @error.receiver
    rescue ArgumentError
      :unknown
    end

    # Ruby's own hooks and Struct.new raise the same for a bad name.
    def about_a_name? = @name.end_with?("_missing") || @error.message.b.start_with?("wrong constant name")

    # The case's own block failed, or the arithmetic of the objects that an RObject holds or is to count with.
    def in_users_code?
      place, caller = @error.backtrace.grep_v(/method_missing'/)
      place.start_with?("case:") || in_loop_over_objects?(place, caller) ||
        place.match?(%r{cumo/robject/construction\.rb.*\brand'}) ||
        (@receiver.equal?(Cumo::RObject) && %i[linspace logspace].include?(@name))
    end

    # A method that C defines has its caller's line.
    def in_loop_over_objects?(place, caller)
      line, name = place.match(/\A(.*):in [`'](?:Cumo::RObject[#.])?(.*)'\z/)&.captures
      return false unless name && caller&.start_with?("#{line}:") && OBJECT_ARITHMETIC.include?(@error.name)

      [Cumo::RObject, Cumo::RObject.singleton_class].any? { _1.method_defined?(name, false) }
    end

    # A BasicObject lacks even is_a? and inspect, with which Ruby code tells what it was given.
    def no_object? = !(target in Object) && Object.method_defined?(@error.name)

    # Ruby itself takes any Numeric to have arithmetic, as in the size of a Range.
    def no_number? = (target in Numeric) && target.class.name.nil? && @error.name == :-

    # As Int32 has no mean, it has nothing that is made of one.
    def dtype_lacks_it?
      dtype = @receiver.is_a?(Class) ? @receiver : @receiver.class
      return false unless dtype <= Cumo::NArray && dtype === target # rubocop:disable Style/CaseEquality
      return false if !target.equal?(@receiver) && @arguments.any? { target.equal?(_1) }

      DTYPES.any? { _1.method_defined?(@error.name) }
    end

    # What allocate gives has no state, whatever the arguments are.
    def blank? = (target in nil) && !(@receiver in Module | Cumo::NArray) && @receiver.instance_variables.empty?
  end
end
