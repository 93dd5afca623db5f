# frozen_string_literal: true

require_relative "branches"

module Cumo
  module Kernels
    # What a block or a method mentions and tests. It reads bytecode, which exists in irb and eval too, unlike source.
    class Bytecode
      VARIABLE = /\A[@$]*[[:alpha:]_][[:word:]]*|(?<=\A")<it>/
      VARIABLE_STEP = /\A[gs]et(local|blockparam|\w+variable|global)/
      # The line is given only where it changes.
      STEP = /^(\d+) (\w+) *(.*?) *(?:\( *(-?\d+)\))?(?:\[(?:\w\w)+\])?$/

      # The names after a ::. Ruby 3.1 has a step for each, after a false, and later Rubies one for a whole path.
      SCOPED_CONSTANT = /(?:false.*\n\d+ getconstant +|opt_getconstant_path +<ic:\d+ :*[[:word:]]+)(:[[:word:]:]+)/

      # A variable or a constant in defined?. From Ruby 3.3, instance variables have a step of their own.
      TESTED_NAME = /^\d+ (?:definedivar +|defined +(?:\w+[- ]variable|constant), ):([$@]*[[:word:]]+)/

      # A literal is added to a variable, and the sum is at most tested.
      COUNTING = /\Agetlocal\w* putobject\w* \+ (setlocal|dup setlocal\w* (dup )?branch)/

      # From Ruby 4.0, five more steps follow a call of new. They leave what it would.
      INLINED_NEW = /^(\d+ opt_new .*\n)(?:.*\n){5}/

      # One of Ruby's instructions.
      class Step
        attr_reader :address, :name, :argument, :line

        def initialize(address, name, argument, line)
          @address = address
          @name = name
          @argument = argument
          @line = line
        end

        def call = name == "invokeblock" ? "yield" : argument[/\A<calldata!mid:([^,]+),/, 1]
        def variable = (argument.delete_prefix(":")[VARIABLE] if name.match?(VARIABLE_STEP))
        def read = (variable if name.start_with?("get"))

        # How many blocks further out the local variable that it reads or assigns belongs.
        def level = name.match?(/\A[gs]et(local|blockparam)/) ? (name[/_WC_(\d)/, 1] || argument[/\d+\z/]).to_i : 0

        # How many values it takes from the stack to leave one. Nil for any other kind of step.
        def taken
          return taken_by_call if call

          case name
          when "newarray", "newhash", "opt_newarray_send" then argument.to_i
          when "pushtoarray" then argument.to_i + 1
          when "getconstant", "newrange", "concatarray", "concattoarray" then 2
          when "opt_setinlinecache", "opt_duparray_send", "splatarray", "swap", "nop" then 1
          when /\A(put|get|dup\w|opt_get)/ then 0
          end
        end

        private

        def taken_by_call
          argument[/argc:(\d+)/, 1].to_i + below_arguments + (argument.include?("BLOCKARG") ? 1 : 0)
        end

        # The receiver, unless it is a literal in the step. An inlined new also has a place for its result.
        def below_arguments
          return 2 if name == "opt_new"

          name.match?(/\A(invokeblock|opt_(str|ary|hash)_)/) ? 0 : 1
        end
      end

      # Nil for what is not written in Ruby, such as a Symbol's block.
      def self.of(block) = RubyVM::InstructionSequence.of(block)&.then { |code| new(code) }

      def initialize(code)
        @code = code
        @text = code.disasm.scrub.gsub(INLINED_NEW, "\\1")
      end

      def path = @code.path
      def identity = @code

      # The identities of this code and of the blocks inside it.
      def family(code = @code) = [code].tap { |all| code.each_child { |inner| all.concat(family(inner)) } }

      # These include inner blocks. A function is a method that is called without a receiver.
      def calls = words(/<calldata!mid:([^,]+),/)
      def functions = words(/<calldata!mid:([^,]+),.*FCALL/)
      def constants = words(/ (?:getconstant +:|opt_getconstant_path +<ic:\d+ :*)([[:word:]]+)/)
      def scoped_constants = words(SCOPED_CONSTANT).flat_map { |path| path.split(":") } - [""]
      def globals = words(/ [gs]et(?:global|classvariable) +:?([$@]+[[:word:]]+|\$-\w|\$[^\s~])/)
      def tested_names = words(TESTED_NAME)
      def tests_methods? = @text.match?(/^\d+ defined +(func|method|constant-from),/)
      def reads_match? = @text.match?(/^\d+ (getspecial +1,|getglobal +:?\$~)|mid:last_match,/)
      def block? = @code.label.start_with?("block ")
      def mentioned = @mentioned ||= variables(/ [gs]et(?:local\w*|instancevariable) +:?(\S+)/)
      def assigned = variables(/ set(?:local\w*|instancevariable) +:?(\S+)/)
      def reaches_further? = @text.match?(/^\d+ (invokeblock|invokesuper|getglobal|getclassvariable)/)

      # The local variables from outside that it reads, and not its own of the same names. Without `counters`, a
      # statement such as `calls += 1` is no read.
      def captured(depth = 0, counters:)
        all = steps
        reads = all.select.with_index { |step, at| step.level > depth && (counters || !counts?(all[at, 7])) }
        names = reads.filter_map(&:read)
        @code.each_child { |inner| names |= Bytecode.new(inner).captured(depth + 1, counters:) }
        names.uniq
      end

      # The same for those that it assigns.
      def assigned_outside(depth = 0)
        names = steps.filter_map { |step| step.variable if step.level > depth && !step.read }
        @code.each_child { |inner| names |= Bytecode.new(inner).assigned_outside(depth + 1) }
        names.uniq
      end

      def branches = @branches ||= Branches.new(steps)

      private

      def words(pattern) = @text.scan(pattern).flatten.uniq
      def variables(pattern) = words(pattern).filter_map { |word| word[VARIABLE] }.uniq

      def counts?(run)
        run.map { _1.call || _1.name }.join(" ").match?(COUNTING) &&
          run.find { _1.name.start_with?("set") }.variable == run.first.read
      end

      def own_rows = @text.split(/^== disasm/).fetch(1).scan(STEP)

      def steps
        line = 0
        own_rows.map do |address, name, argument, number|
          line = number.to_i if number
          Step.new(address.to_i, name, argument, line)
        end
      end
    end
    private_constant :Bytecode
  end
end
