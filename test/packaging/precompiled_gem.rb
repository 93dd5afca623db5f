# frozen_string_literal: true

# Installs the gem that `rake native` has left in pkg/, with nothing but Ruby on the PATH. It needs cuobjdump.

require "rubygems/package"
require_relative "../../ext/cumo/build/cuda_toolkit"
require_relative "../../lib/cumo/version"
require_relative "installation"

class PrecompiledGemTest < Test::Unit::TestCase
  include Installation

  PACKAGE = "#{CHECKOUT}/pkg/cumo-#{Cumo::VERSION}-#{Gem::Platform.local.cpu}-linux.gem".freeze
  GEM = "#!#{RbConfig.ruby}\nrequire 'rubygems/gem_runner'\nGem::GemRunner.new.run(ARGV)\n".freeze
  GLIBC = /\A(lib(c|m|dl|rt|pthread)\.so|ld-linux)/

  setup do
    Dir.mkdir(tools = File.join(@folder, "bin"))
    File.symlink(RbConfig.ruby, "#{tools}/ruby")
    File.write("#{tools}/gem", GEM, perm: 0o755)
    @environment = { "PATH" => tools, "HOME" => @folder }
    @greeting = install(PACKAGE)
  end

  def toolkit = CudaToolkit.find
  def extension = Dir.glob("#{@folder}/gems/gems/cumo-*/lib/cumo/cumo.so").fetch(0)
  def cumo = "#{@folder}/gems/bin/cumo"
  def inspected_by(*tool) = IO.popen([*tool, extension], &:read).tap { |text| assert_not_empty text }

  test "it runs the example with no compiler" do
    assert_works_under("ruby")
    assert_healthy(cumo)
  end

  test "it needs glibc alone, and names the Ruby and the glibc that it needs" do
    dynamic = inspected_by("readelf", "--dynamic")
    assert_empty dynamic.scan(/NEEDED.*\[(.*)\]/).flatten.grep_v(GLIBC)
    assert_not_match(/R(UN)?PATH/, dynamic)

    glibc = inspected_by("readelf", "--version-info").scan(/GLIBC_([\d.]+)/).flatten.max_by { Gem::Version.new(_1) }
    major, minor = RUBY_VERSION.split(".").map(&:to_i)
    assert_include @greeting, "Ruby #{major}.#{minor}; glibc #{glibc} or later"
    rubies = Gem::Package.new(PACKAGE).spec.required_ruby_version
    assert_equal([minor], (0..9).select { rubies.satisfied_by?(Gem::Version.new("#{major}.#{_1}.9")) })
  end

  test "it finds NVIDIA's libraries where its user has them, and not where it was built" do
    assert_false File.binread(extension).include?("#{toolkit.root}\0"), "it names the build's toolkit"
    File.symlink(toolkit.root, @environment["CUDA_HOME"] = File.join(@folder, "toolkit"))
    assert_match(/built with CUDA #{toolkit.version}.*^ok +NVRTC/m, assert_healthy(cumo))
    assert_match(/compiled/, command("ruby", "#{CHECKOUT}/test/native/compile_ruby_kernels.rb", "75"))
  end

  test "each CUDA source has code for every card that was asked for, and PTX for later ones" do
    chosen = ENV.fetch("CUMO_CUDA_ARCHITECTURES", "all")
    wanted = chosen == "all" ? [75, 80, 90] : chosen.scan(/\d\.?\d+/).map { _1.delete(".").to_i }
    cubins, ptx = %w[--list-elf --list-ptx].map do |option|
      inspected_by("#{toolkit.root}/bin/cuobjdump", option).scan(/\.sm_(\d+)\./).flatten.map(&:to_i).tally
    end
    sources = Dir.glob("#{CHECKOUT}/ext/cumo/backend/cuda/**/*.cu").size
    assert_equal wanted.to_h { [_1, sources] }, cubins.slice(*wanted)
    assert_equal({ cubins.keys.max => sources }, ptx)
  end
end
