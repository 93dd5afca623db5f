# frozen_string_literal: true

module Cumo
  class DataFrame
    # Catches <tt>assign(flag: frame[:city] == "Oslo")</tt>. By then the comparison is a plain false, which is also a
    # fine constant for a column, so == leaves a note. No column equals a single value, so eq was meant.
    module Slips
      KEY = :cumo_compared_column

      class << self
        # The note does not keep the column's memory alive.
        def note(vector, other)
          Thread.current[KEY] = vector.__id__ if Literal.single?(other) && !other.nil?
        end

        # Whether this fiber's last such comparison, since it last asked, was of one of these vectors.
        def among?(vectors)
          noted = Thread.current[KEY]
          forget
          !noted.nil? && vectors.any? { |vector| vector.__id__ == noted }
        end

        def forget = Thread.current[KEY] = nil
      end
    end
    private_constant :Slips
  end
end
