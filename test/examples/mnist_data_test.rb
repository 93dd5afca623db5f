# frozen_string_literal: true

require_relative "../test_helper"
require "open3"
require "socket"
require "stringio"
require "tmpdir"
require_relative "../../examples/mnist/dataset"
require_relative "../../examples/mnist/source"

class MNISTDataTest < Test::Unit::TestCase
  IMAGES = "train-images-idx3-ubyte"
  LABELS = "train-labels-idx1-ubyte"
  CURE = "Put a complete copy there, or pass another folder to --data."

  def self.idx(shape, elements) = [0, 0, 8, shape.size, *shape, *elements].pack("C4N#{shape.size}C*")

  FILES = {
    IMAGES => idx([2, 28, 28], ([0] * 784) + ([255] * 784)),
    LABELS => idx([2], [3, 9]),
    "t10k-images-idx3-ubyte" => idx([1, 28, 28], [255] * 784),
    "t10k-labels-idx1-ubyte" => idx([1], [9])
  }.freeze

  setup { @folder = Dir.mktmpdir }
  teardown { FileUtils.remove_entry(@folder) }

  def path(name) = File.join(@folder, name)
  def write_files = FILES.each { |name, bytes| File.binwrite(path(name), bytes) }

  sub_test_case "reading" do
    setup { write_files }

    def dataset = MNIST::Dataset.new(MNIST::Source.find(@folder))

    def assert_rejected(name, problem)
      assert_raise(MNIST::DataError.new("#{path(name)}#{problem}. #{CURE}")) { dataset }
    end

    test "images become rows, scaled and centred on the mean training image" do
      assert_equal [[-0.0625] * 784, [0.0625] * 784], dataset.train.images.to_a
      assert_equal [[0.0625] * 784], dataset.test.images.to_a
      assert_equal [[3, 9], [9]], [dataset.train.labels.to_a, dataset.test.labels.to_a]
    end

    data("gzipped" => Zlib.gzip(FILES[LABELS]), "unpacked without being renamed" => FILES[LABELS])
    test "a .gz file is read" do |bytes|
      File.delete(path(LABELS))
      File.binwrite(path("#{LABELS}.gz"), bytes)
      assert_equal [3, 9], dataset.train.labels.to_a
    end

    test "a missing file is named, with the cure" do
      File.delete(path(LABELS))
      assert_rejected "#{LABELS}.gz", " is missing"
    end

    test "an unreadable file is named, with the cure" do
      Dir.mkdir(path("#{LABELS}.gz"))
      assert_rejected "#{LABELS}.gz", " cannot be read (Is a directory)"
    end

    data(
      "empty" => [IMAGES, "", ": the file ends inside its header"],
      "truncated gzip" => [IMAGES, Zlib.gzip(FILES[IMAGES])[0, 25], ": this gzip file is cut short or damaged"],
      "a web page" => [IMAGES, "<html>Not found</html>", ": this is not an IDX file"],
      "images for labels" => [LABELS, FILES[IMAGES], " is not an IDX file of 1-D bytes"],
      "no images" => [IMAGES, idx([0, 28, 28], []), " holds no data"],
      "small images" => [IMAGES, idx([2, 1, 2], [0] * 4), " holds images of 1x2, not 28x28"],
      "too few labels" => [LABELS, idx([1], [3]), " holds 1 labels for 2 images"],
      "unknown class" => [LABELS, idx([2], [3, 10]), " holds the label 10, but the last class is 9"]
    )
    test "a bad file is named, with the cure" do |(name, bytes, problem)|
      File.binwrite(path(name), bytes)
      assert_rejected name, problem
    end
  end

  sub_test_case "downloading" do
    setup do
      @requests = []
      @server = TCPServer.new("127.0.0.1", 0)
      @thread = Thread.new { loop { serve(@server.accept) } }
    end

    teardown do
      @thread.kill.join
      @server.close
    end

    # The first part of the path says how the mirror behaves.
    def serve(client)
      mirror = client.gets("\r\n\r\n")[%r{\AGET /(\w+)/}, 1]
      @requests << mirror
      status, body = { "good" => ["200 OK", "digits"], "short" => ["200 OK", "dig"] }.fetch(mirror, ["404 Gone", ""])
      client.write("HTTP/1.1 #{status}\r\nContent-Length: #{body.size}\r\nConnection: close\r\n\r\n#{body}")
    ensure
      client.close
    end

    def url(mirror) = "http://127.0.0.1:#{@server.addr[1]}/#{mirror}"
    def cache = path("cache")
    def cached_files = Dir.children(cache).to_h { |name| [name, File.read(File.join(cache, name))] }

    def download(*mirrors)
      MNIST::Download.new(cache, mirrors: mirrors.map { |mirror| url(mirror) }, log: StringIO.new,
                                 checksums: { "a.gz" => Digest::SHA256.hexdigest("digits") }).run
    end

    test "a file is fetched once" do
      2.times { download("good") }
      assert_equal [%w[good], { "a.gz" => "digits" }], [@requests, cached_files]
    end

    test "a damaged copy is fetched again" do
      download("good")
      File.write(File.join(cache, "a.gz"), "dig")
      download("good")
      assert_equal({ "a.gz" => "digits" }, cached_files)
    end

    test "a mirror that fails gives way to the next" do
      download("gone", "short", "good")
      assert_equal [%w[gone short good], { "a.gz" => "digits" }], [@requests, cached_files]
    end

    test "when every mirror fails, the message says why and nothing is kept" do
      message = "a.gz could not be downloaded (#{url("gone")}: 404 Gone; #{url("short")}: wrong checksum). " \
                "Check the network and try again, or pass --data DIR."
      assert_raise(MNIST::DataError.new(message)) { download("gone", "short") }
      assert_empty cached_files
    end

    test "a cache that cannot be written is named, with the cure" do
      File.write(cache, "a file in the folder's place")
      message = "#{cache}/a.gz cannot be saved (File exists). " \
                "Set XDG_CACHE_HOME to a writable folder, or pass --data DIR."
      assert_raise(MNIST::DataError.new(message)) { download("good") }
    end
  end

  sub_test_case "the command" do
    def run_example(*arguments)
      root = File.expand_path("../..", __dir__)
      Open3.capture3(RbConfig.ruby, "-I#{root}/lib", "#{root}/examples/mnist.rb", "--data", @folder, *arguments)
    end

    test "trains on the folder it is given, and writes no control codes to a pipe" do
      write_files
      output, errors, status = run_example("--epochs", "2")
      assert_predicate status, :success?, errors
      assert_match %r{^Epoch 2/2 \[#+\]\nEpoch 2/2: loss [\d.]+, test accuracy 100.00%, \d+ images/s$}, output
      assert_not_match(/[\r\e]/, output)
    end

    test "bad data gets one line and exit status 1" do
      _, errors, status = run_example
      assert_equal ["mnist: #{path(IMAGES)}.gz is missing. #{CURE}\n", 1], [errors, status.exitstatus]
    end

    test "a bad option is explained" do
      _, errors, status = run_example("--epochs", "0")
      assert_include errors, "--epochs 0 (expected a whole number, 1 or more)"
      assert_equal 1, status.exitstatus
    end
  end
end
