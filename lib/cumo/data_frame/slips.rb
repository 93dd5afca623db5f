# frozen_string_literal: true

module Cumo
  class DataFrame
    # Catches <tt>assign(flag: frame[:city] == "Oslo")</tt>. By then the comparison is a plain false, which is also a
    # fine constant for a column, so == leaves a note. No column equals a single value, so eq was meant.
    module Slips
      KEY = :cumo_compared_column

      class << self
        def note(vector, other)
          Thread.current[KEY] = vector.size if Literal.single?(other) && !other.nil?
        end

        # Whether this fiber's last such comparison, since it last asked, was of a column of this size.
        def made_with?(size) = (Thread.current[KEY] == size).tap { forget }

        def forget = Thread.current[KEY] = nil
      end
    end
    private_constant :Slips
  end
end
