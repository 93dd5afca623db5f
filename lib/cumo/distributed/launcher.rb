# frozen_string_literal: true

require_relative "deadline"
require_relative "setting"

module Cumo
  module Distributed
    # What started this process as one of several, and the MPI that goes with it.
    class Launcher
      OPEN_MPI = %w[libmpi.so.40].freeze
      MPICH = %w[libmpi.so.12 libmpich.so.12].freeze

      # By the variable that holds the rank: the libraries to try. Some have a twin, ending in SIZE, for the size.
      KINDS = { "OMPI_COMM_WORLD_RANK" => OPEN_MPI, "PMI_RANK" => MPICH, "PMI_ID" => MPICH,
                "PMIX_RANK" => OPEN_MPI + MPICH, "MV2_COMM_WORLD_RANK" => MPICH }.freeze

      # Variables of launchers that give MPI no way to meet, and the most that each holds in a job of one process.
      STRANGERS = { "SLURM_STEP_NUM_TASKS" => 1, "WORLD_SIZE" => 1, "FLUX_JOB_SIZE" => 1, "JSM_NAMESPACE_SIZE" => 1,
                    "HOROVOD_SIZE" => 1, "PALS_RANKID" => 0, "ALPS_APP_PE" => 0 }.freeze

      ALONE = "To run each process by itself, set CUMO_MPI=off"

      # A rank's children inherit the launcher's variables, and would join the job a second time under its number.
      OWNER = "CUMO_RANK_PID"

      # Nil for a process that is alone.
      def self.find
        return if Switch.read("CUMO_MPI", nil) == false

        KINDS.each { |variable, libraries| return new(variable, libraries) if Setting.text(variable) }

        name, = STRANGERS.find { |variable, most| Setting.text(variable).to_i > most }
        return unless name

        raise DistributedError, "#{name} is #{ENV.fetch(name)}, so this process is one of several, but their " \
                                "launcher is not MPI's. Start them with mpirun, or with srun --mpi=pmix. #{ALONE}"
      end

      def initialize(variable, libraries)
        @promised = [variable, variable.sub(/[A-Z]+\z/, "SIZE")].map { |name| Setting.text(name)&.to_i }
        @libraries = Setting.text("CUMO_MPI_LIBRARY")&.then { |path| [path] } || libraries
        @library = nil
        @start = nil
      end

      # Gives the rank and the size. After a failure or an interrupt it can be called again.
      def start_mpi
        claim_rank
        library = @library ||= open_library
        deadline = Deadline.for_start
        @start ||= DistributedRoutines.begin_start || :begun
        until DistributedRoutines.changed?
          deadline.check { "a rank has exited early, or is slow: not all have started to use Cumo::Distributed" }
        end
        DistributedRoutines.position.tap { |position| verify(position, library) }
      end

      def stop_mpi
        deadline = Deadline.for_start
        DistributedRoutines.begin_stop
        deadline.check { "MPI has not stopped" } until DistributedRoutines.changed?
      end

      private

      def claim_rank
        owner = ENV[OWNER] ||= Process.pid.to_s
        return if owner == Process.pid.to_s

        raise DistributedError, "this process is a child of a rank (#{OWNER} is #{owner}), not a rank itself. #{ALONE}"
      end

      def open_library
        causes = @libraries.map do |path|
          DistributedRoutines.open_mpi(path)
          return path
        rescue DistributedError => e
          e.message
        end
        raise DistributedError, "an MPI launcher started this process, but its library cannot be used " \
                                "(#{causes.join("; ")}). Set CUMO_MPI_LIBRARY to the library's path. #{ALONE}"
      end

      # The wrong library does not fail: it makes each process a job of its own.
      def verify(position, library)
        return if @promised.zip(position).all? { |promised, actual| promised.nil? || promised == actual }

        raise DistributedError, "#{library} does not belong to the launcher: it takes this process for rank " \
                                "#{position.join(" of ")}, and the launcher for rank " \
                                "#{@promised.compact.join(" of ")}. Set CUMO_MPI_LIBRARY to the launcher's own"
      end
    end
    private_constant :Launcher
  end
end
