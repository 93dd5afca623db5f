# frozen_string_literal: true

namespace :lint do
  desc "Check that every public method has a YARD comment and an RBS signature"
  task docs: :compile do
    sh({ "BUNDLE_WITH" => "lint" }, "bundle", "exec", "ruby", "-Ilib", "rakelib/support/check_docs.rb")
  end
end
