# frozen_string_literal: true

require_relative "setting"

module Cumo
  module Distributed
    # The device of each rank, and whether NCCL links them. All ranks decide that together.
    class Cards
      PCI_ATTRIBUTES = [50, 33, 34].freeze # Domain, bus and device.
      MODES = { nil => "auto", true => "on", false => "off" }.freeze

      def initialize(group, launched:)
        @group = group
        @mode = MODES.fetch(Switch.read("CUMO_NCCL", nil))
        @mode = "off" if @mode == "auto" && !launched
        @devices = nil
        @linked = false
      end

      def linked? = @linked
      def wanted? = @mode != "off"

      # This rank's linked device, if NCCL can carry arrays that are on these devices. Their ranks are the keys.
      def route(places)
        devices = @devices
        return unless devices && linked? && places.values.any?

        devices[@group.rank] if places.all? { |rank, device| device.nil? || device == devices[rank] }
      end

      # The same for a collective, which can link the devices first.
      def route_all(notices)
        places = notices.map(&:device)
        return if places.none?

        link(places[@group.rank] || CUDA::Runtime.cudaGetDevice) unless @devices
        route(places.each_with_index.to_h { |device, rank| [rank, device] })
      end

      def link(device)
        devices, cards, modes = @group.share([device, card_of(device), @mode]).transpose #: [untyped, untyped, untyped]
        return if devices == @devices

        unlink
        unless modes.include?("off")
          obstacle = clash(cards) || load_nccl(device, modes)
          obstacle ? give_up(obstacle, modes) : connect(device)
        end
        @devices = devices
      end

      def unlink
        device = @devices&.fetch(@group.rank)
        DistributedRoutines.disconnect(device) if device && linked?
        @linked = false
        @devices = nil
      end

      private

      # As NCCL tells cards apart: by machine and by address on the bus.
      def card_of(device)
        return if CUDA::Runtime.cudaGetDeviceCount.zero?

        machine = Setting.text("NCCL_HOSTID") || @group.machine
        return [machine, device] unless Cumo.backend == :cuda

        [machine, *PCI_ATTRIBUTES.map { |attribute| CUDA::Runtime.cudaDeviceGetAttributes(attribute, device) }]
      end

      def clash(cards)
        return "rank #{cards.index(nil)} has no GPU" if cards.include?(nil)

        sharers = cards.each_index.group_by { |rank| cards[rank] }.values.find { |ranks| ranks.size > 1 } or return
        obstacle = "ranks #{sharers.join(", ")} share a card"
        spare = @group.neighbours.size <= CUDA::Runtime.cudaGetDeviceCount
        advise("#{obstacle}. Distributed.use_device gives each its own") if spare && sharers.first == @group.rank
        obstacle
      end

      def load_nccl(device, modes)
        causes = @group.share(loading_failure(device))
        rank = causes.index(&:itself) or return
        obstacle = "NCCL cannot be loaded on rank #{rank} (#{causes[rank]})"
        advice = "#{obstacle}. Set CUMO_NCCL_LIBRARY to its path, or CUMO_NCCL=off"
        advise(advice) if rank == @group.rank && @group.size > 1 && !modes.include?("on")
        obstacle
      end

      def loading_failure(device)
        DistributedRoutines.load_nccl(device, Setting.text("CUMO_NCCL_LIBRARY"))
      rescue DistributedError => e
        e.message
      end

      def advise(cause)
        warn "Cumo sends device arrays through MPI, which is slower than NCCL, because #{cause}." if @mode == "auto"
      end

      def give_up(obstacle, modes)
        @group.raise_in_step(DistributedError.new("CUMO_NCCL is on, but #{obstacle}")) if modes.include?("on")
      end

      def connect(device)
        invitation = DistributedRoutines.invite(device).unpack1("H*") if @group.rank.zero?
        DistributedRoutines.connect(device, [@group.share(invitation).first].pack("H*"), @group.rank, @group.size)
        @linked = true
      end
    end
    private_constant :Cards
  end
end
