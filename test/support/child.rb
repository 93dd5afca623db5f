# frozen_string_literal: true

require "open3"
require "rbconfig"

# Runs code in a new Ruby, since Cumo reads its settings once, when it loads.
module Child
  ROOT = File.expand_path("../..", __dir__)
  PLAIN_CPU = { CUMO_BACKEND: "cpu", CUMO_TEST_DEVICES: nil, CUMO_HOST_LIMIT: nil }.freeze

  # The output, the error output and the status. The variables add to this process's; nil unsets one.
  def run_ruby(code, **variables)
    environment = variables.to_h { |name, value| [name.to_s, value&.to_s] }
    Open3.capture3(environment, RbConfig.ruby, "-I#{ROOT}/lib", "-I#{ROOT}/test", "-e", code, binmode: true)
  end

  # The value of +code+, run after <tt>require "cumo"</tt>. The child must succeed.
  def in_child(code, **variables)
    output, errors, status = run_ruby("require 'cumo'; $stdout.write(Marshal.dump(begin\n#{code}\nend))", **variables)
    assert_block("the child ended with #{status}:\n#{errors}") { status.success? }
    Marshal.load(output) # rubocop:disable Security/MarshalLoad
  end
end
