# frozen_string_literal: true

# Prints C source that holds the headers which generated kernels include, since NVRTC compiles them at run time.
#
#   ruby embed_headers.rb FOLDER HEADER...

folder, *names = ARGV
texts = names.map do |name|
  File.readlines(File.join(folder, name)).map { |line| line.dump.gsub("\\#", "#") }.join("\n")
end

puts <<~C
  #include "backend/cuda/kernels/codegen.h"

  const int cumo_header_count = #{names.size};
  const char *const cumo_header_names[] = {#{names.map(&:dump).join(", ")}};
  const char *const cumo_header_texts[] = {
  #{texts.join(",\n")}
  };
C
