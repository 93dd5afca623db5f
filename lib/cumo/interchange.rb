# frozen_string_literal: true

require_relative "narray/format"
require_relative "narray/byte_order"
require_relative "narray/marshal"
require_relative "numo_bridge"
require_relative "numo_dump"
require_relative "bit_counts"
