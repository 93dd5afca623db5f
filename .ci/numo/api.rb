# frozen_string_literal: true

# Compares Cumo's names with Numo's.
module NumoConformance
  # One name in the API. +kind+ is "#" for an instance method, "." for a singleton method and "::" for a constant.
  # +owner+ is a class or module under Cumo, or "" for Cumo itself.
  Entry = Struct.new(:owner, :kind, :name) do
    def to_s = "#{["Cumo", owner].reject(&:empty?).join("::")}#{kind}#{name}"

    def built?
      scope = owner.split("::").reduce(Cumo) { |outer, inner| outer.const_get(inner, false) }
      case kind
      when "#" then scope.public_method_defined?(name)
      when "." then scope.respond_to?(name)
      else scope.const_defined?(name, false)
      end
    rescue NameError
      false
    end
  end

  INTEGERS = { "Int*" => %w[Int8 Int16 Int32 Int64], "UInt*" => %w[UInt8 UInt16 UInt32 UInt64] }.freeze
  DTYPES = ["Bit", *INTEGERS.values.flatten, "SFloat", "DFloat", "SComplex", "DComplex", "RObject"].freeze

  # The classes in a list such as "Bit, Int*" or "every dtype".
  def self.owners(text)
    return DTYPES if text.include?("every dtype")

    text.scan(/[A-Z]\w*\*?/).flat_map { |owner| INTEGERS.fetch(owner, owner) }
  end

  # Reads api.txt, whose sections hold paragraphs of a heading and indented names.
  class Api
    def initialize(path)
      @sections = File.read(path).split(/^== /).drop(1).to_h { |section| section.split("\n", 2) }
    end

    def entries
      [*modules, *constants, *methods_of("NArray"), *methods_of("Methods"), *methods_of("Struct"), *math, *additions]
    end

    private

    def section(title) = @sections.find { |heading, _| heading.start_with?(title) }.last
    def paragraphs(title) = section(title).scan(/^(\S.*)\n((?: .*\n)+)/)
    def names(text) = text.gsub(/\([^)]*\)/, " ").tr("{}", " ").split
    def every(owners, kind, names) = owners.product(names).map { |owner, name| Entry.new(owner, kind, name) }

    def modules
      paths = paragraphs("Classes").flat_map { |_, text| text.split }.map { |word| word[/[\w:]+/] }
      paths.map { |path| path.rpartition("::").then { |owner, _, name| Entry.new(owner, "::", name) } }
    end

    def constants
      tables = section("Constants").scan(/^  (\w+): ((?:[A-Z_]+=\S+\s+)+)/)
      [Entry.new("NArray", "::", "VERSION"), Entry.new("NMath", "::", "DISPATCH"), *every(DTYPES, "::", ["UPCAST"]),
       *tables.flat_map { |owner, text| every([owner], "::", text.scan(/[A-Z_]+(?==)/)) }]
    end

    def methods_of(title)
      paragraphs(title).reject { |heading, _| heading.start_with?("Constants") }.flat_map do |heading, text|
        owners = heading.include?(":") ? NumoConformance.owners(heading.split(":").last) : [title]
        every(owners, heading.start_with?("Singleton") ? "." : "#", names(text))
      end
    end

    # Numo's NMath answers to every function through method_missing.
    def math
      paragraphs("Math").select { |heading, _| heading.start_with?("Functions") }.flat_map do |heading, text|
        modules = NumoConformance.owners(heading.split(":").last).map { |dtype| "#{dtype}::Math" }
        every([*modules, "NMath"], ".", names(text))
      end
    end

    def additions
      paragraphs("Added").flat_map do |heading, text|
        owners = NumoConformance.owners(heading.split(":").last)
        text.scan(/(#|\.|::)(\S+)/).flat_map { |kind, name| every(owners, kind, [name]) }
      end
    end
  end
end
