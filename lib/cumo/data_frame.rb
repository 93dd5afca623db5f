# frozen_string_literal: true

require_relative "../cumo"
require_relative "data_frame/column"
require_relative "data_frame/exchange"
require_relative "data_frame/groups"
require_relative "data_frame/join"
require_relative "data_frame/rows"
require_relative "data_frame/table"

module Cumo
  # Named columns of one length, kept in Apache Arrow's layout wherever Cumo computes. A frame never changes. A column's
  # name may be given as a String or a Symbol.
  # @example
  #   sales = Cumo::DataFrame.new(city: %w[Oslo Lima Oslo], price: [3.5, nil, 4.0])
  #   sales.filter(sales[:price] > 3).group_by(:city).mean(:price)
  class DataFrame
    # @param columns [Hash] from names to Ruby Arrays, one-dimensional arrays or {Column}s
    def initialize(columns = {})
      sources = Hash.try_convert(columns) or raise TypeError, "a frame needs a Hash of columns, not #{columns.class}"
      @vectors = Placement.beside(*sources.values) { vectors_of(sources) }
      check_lengths
      check_devices
    end

    # The number of rows.
    def size = @vectors.each_value.first&.size || 0

    # Whether there are no rows.
    def empty? = size.zero?

    # The numbers of rows and of columns.
    def shape = [size, @vectors.size]

    # The columns' names, as Strings.
    def names = @vectors.keys

    # A Hash from each name to its {Column#type}.
    def types = @vectors.transform_values { |vector| vector.type.name }

    # The number of the device that holds the columns, or nil when they are on the host.
    def device = @vectors.each_value.filter_map(&:device).first

    # The same frame on that device. See {NArray#to_device}.
    def to_device(id) = with(@vectors.transform_values { |vector| vector.to_device(id) })

    # The {Column} of that name.
    # @raise [KeyError] if there is none
    def [](name) = Column.new(vector(name))

    # A frame of these columns, in this order.
    def select(*names)
      raise ArgumentError, "select picks columns by name: filter picks rows by a block" if block_given?

      with(names.flatten.map { |name| [name, vector(name)] })
    end

    # A frame without these columns.
    def drop(*names) = DataFrame.new(@vectors.except(*select(*names).names))

    # A frame with some columns renamed.
    # @param changes [Hash] from old names to new ones
    def rename(changes)
      changes = Argument.mapping("the changes", changes).then { select(_1.keys).names.zip(_1.values).to_h }
      with(@vectors.map { |name, vector| [changes.fetch(name, name), vector] })
    end

    # Adds or replaces columns. Each is what {#initialize} takes, one value for all rows, or a Proc that gets the frame
    # so far.
    # @example
    #   sales.assign(net: sales[:price] * 0.8, tax: ->(frame) { frame[:price] - frame[:net] })
    def assign(columns)
      sources = Argument.mapping("the columns", columns)
      sources.each_value { |source| Operators.refuse_boolean(source, "assign") } if Slips.made_with?(size)
      sources.reduce(with(@vectors)) do |frame, (name, source)|
        Placement.beside(frame) do
          values = source.is_a?(Proc) ? source.call(frame) : source
          Operators.refuse_boolean(values, "a Proc of assign") if source.is_a?(Proc)
          values = Names.about(name) { Literal.spread(values, frame.size) } if Literal.single?(values)
          DataFrame.new(frame.vectors.merge(Names.text(name) => values))
        end
      end
    end

    # Groups the rows that have equal values in these columns. Null is a value like any other.
    # @return [Groups]
    def group_by(*names) = Groups.__send__(:new, self, names.flatten)

    # Pairs the rows whose keys are equal, in this frame's order and then the other's. A null key matches nothing.
    # @param on [String, Symbol, Array, Hash] the keys' names, or a Hash from those here to those in +other+
    # @param how [:inner, :left] a left join also keeps each unmatched row, with nulls beside it
    # @param suffix [String] added to a name of +other+ that this frame has too
    def join(other, on:, how: :inner, suffix: "_right")
      raise TypeError, "a frame joins another frame, not #{other.class}" unless other.class <= DataFrame

      ours, theirs = on.is_a?(Hash) ? [on.keys, on.values] : [on, on]
      keys = other.select(theirs).vectors
      left, right = Join.new(select(ours).vectors, keys, how).rows(@vectors, other.drop(keys.keys).vectors)
      with([*left, *right.map { |name, vector| [left.key?(name) ? "#{name}#{suffix}" : name, vector] }])
    end

    # A matrix with a row for each row. Dates and timestamps give their counts.
    # @param dtype [Class, nil] by default, one that holds every column
    # @param null [Numeric, nil] what stands for a null. Without it, a null raises
    # @raise [RangeError] if a value does not fit a dtype of integers
    def to_narray(dtype = nil, null: nil)
      raise ArgumentError, "the frame has no columns" if @vectors.empty?

      parts = @vectors.map { |name, vector| Names.about(name) { Casting.fit(Casting.numbers(vector, null), dtype) } }
      parts = Casting.unify(parts) unless dtype
      dtype ||= parts.fetch(0).type.dtype
      empty? ? dtype.new(0, parts.size) : dtype.column_stack(parts.map { |part| dtype.cast(part.values) })
    end

    # A Hash from each name to a Ruby Array, with nil for null.
    def to_h = @vectors.transform_values(&:to_a)

    # Whether the names, their order, the types and the values are the same. NaN equals NaN, and null equals null.
    def ==(other) = other.is_a?(DataFrame) && names == other.names && names.all? { |name| self[name] == other[name] }

    # Queues the computation of every column.
    # @return [self]
    def evaluate = tap { @vectors.each_value(&:evaluate) }

    # A table of the first and last rows and columns.
    def to_s(rows: Table::ROWS, columns: Table::COLUMNS) = Table.new(@vectors, title, rows, columns).text

    # The same table as {#to_s}.
    def inspect = to_s

    # The table in HTML, which IRuby shows.
    def to_html(rows: Table::ROWS, columns: Table::COLUMNS) = Table.new(@vectors, title, rows, columns).html

    Placement.follow(self, %i[filter take head tail sort_by join to_narray == to_s to_html export_arrow to_arrow save])

    protected

    attr_reader :vectors

    private

    def vector(name) = Names.fetch(@vectors, name)

    def vectors_of(columns)
      Names.index(columns.map { |name, values| [name, Names.about(name) { Literal.vector(values) }] }).freeze
    end

    def with(pairs) = DataFrame.new(Names.index(pairs))

    def title = "#{self.class}#shape=[#{shape.join(",")}]"

    def check_lengths
      name, odd = @vectors.find { |_, vector| vector.size != size }
      return unless odd

      raise NArray::ShapeError, "column #{name.inspect} has #{odd.size} rows, but #{names.first.inspect} has #{size}"
    end

    def check_devices
      places = @vectors.transform_values(&:device).compact.uniq(&:last)
      return if places.size < 2

      where = places.map { |name, id| "#{name.inspect} on device #{id}" }.join(" and ")
      raise ArgumentError, "a frame cannot have #{where}: move one with to_device"
    end
  end
end
