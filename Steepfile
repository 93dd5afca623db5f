# frozen_string_literal: true

target :lib do
  signature "sig"
  check "lib"
  library "csv", "date", "fileutils", "json", "objspace", "stringio", "strscan", "tempfile", "time", "zlib"

  configure_code_diagnostics(Steep::Diagnostic::Ruby.all_error) do |levels|
    # Most methods are defined in C, where Steep cannot see them.
    levels[Steep::Diagnostic::Ruby::MethodDefinitionMissing] = nil
  end
end
