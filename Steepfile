# frozen_string_literal: true

target :lib do
  signature "sig"
  check "lib"
  library "fileutils", "json"

  configure_code_diagnostics(Steep::Diagnostic::Ruby.all_error) do |levels|
    # Most methods are defined in C, where Steep cannot see them.
    levels[Steep::Diagnostic::Ruby::MethodDefinitionMissing] = nil
  end
end
