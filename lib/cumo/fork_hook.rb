# frozen_string_literal: true

# Cumo's part in a fork.
module Cumo
  # Makes a fork wait for the writes in place that other threads have begun, so that the child finds none half done.
  module ForkHook
    # Ruby calls this for Kernel#fork, Process.fork and IO.popen("-").
    def _fork = ForkHook.between_writes { super }

    # Process.daemon forks without calling the above.
    def daemon(*flags) = ForkHook.between_writes { super }
  end
  private_constant :ForkHook

  Process.singleton_class.prepend(ForkHook)
end
