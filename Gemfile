# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "numo-narray", "~> 0.9.2"
gem "rake", "~> 13.0"
gem "rake-compiler", "~> 1.2"
gem "test-unit", "~> 3.5"

# Part of Ruby until 4.0. The tests call C libraries with the first, and have a kernel read the second.
if RUBY_VERSION.to_i >= 4
  gem "fiddle", "~> 1.1"
  gem "ostruct", "~> 0.6"
end

# The tests and examples run these, as they are and renamed.
gem "red-chainer", "~> 0.4.1"
gem "red-datasets", "~> 0.2.1"

# The benchmark's peer "Numo+OpenBLAS".
group :bench, optional: true do
  gem "numo-linalg", "~> 0.1.7"
end

group :lint, optional: true do
  gem "rubocop", "~> 1.92.2"
  gem "steep", "~> 1.9"
  gem "yard", "~> 0.9.37"
end
