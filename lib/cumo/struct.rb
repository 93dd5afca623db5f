# frozen_string_literal: true

require_relative "narray/captions"
require_relative "struct/addressing"
require_relative "struct/definition"
require_relative "struct/fields"
require_relative "struct/views"
require_relative "struct/conversion"
