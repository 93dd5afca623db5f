# frozen_string_literal: true

# What the engine runs on, and what it does meanwhile.
module Engine
  def gpu? = Cumo.backend == :cuda
  def fusion? = switch_on?("CUMO_FUSION", default: true)
  def switch_on?(name, default: false) = Cumo.const_get(:Switch).read(name, default)
  def device_count = Cumo::CUDA::Runtime.cudaGetDeviceCount

  def needs_gpu = omit_unless(gpu?, "needs a GPU")
  def needs_fusion = omit_unless(fusion?, "needs fusion")
  def needs_devices(count = 1) = omit_if(device_count < count, "needs #{count} real or simulated devices")

  def needs_nvrtc
    Cumo::CUDA::NVRTC.nvrtcVersion
  rescue Cumo::CUDA::NVRTCError => e
    assert_match(/install/, e.message)
    omit("needs NVRTC")
  end

  # By how much each counter of Cumo.stats grows in the block. Earlier pending work is finished first.
  def stats_during
    Cumo.synchronize
    before = Cumo.stats
    yield
    Cumo.stats.to_h { |name, count| [name, count - before[name]] }
  end

  def assert_stats(expected, &)
    assert_equal(expected, stats_during(&).slice(*expected.keys))
  end
end
