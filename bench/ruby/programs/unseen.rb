# frozen_string_literal: true

require_relative "topic"
require_relative "unseen/large_steps"
require_relative "unseen/launch_bound_steps"

module Bench
  module Programs
    # Programs that the engine is not tuned on. Someone who has not tuned it writes them, afterwards. Each has an entry
    # in one of these tables, a method here, and a twin in python/programs/unseen.py.
    class Unseen < Topic
      include LargeSteps
      include LaunchBoundSteps

      # By name: the label, and the size on a GPU.
      LARGE = {
        "kernel_classifier" => ["Classifier with a Gaussian kernel", 16_384 * 8192],
        "lattice_boltzmann" => ["Lattice Boltzmann, 2 steps", 9 * (2560**2)],
        "winsorise" => ["Quartiles and winsorised moments of rows", 16_384 * 1000],
        "demodulate" => ["FM demodulation, 128 channels", 128 * 1_000_000],
        "warp" => ["Bilinear warp of a colour image", 3 * (4000**2)]
      }.freeze

      LAUNCH_BOUND = {
        "factorise" => ["Non-negative factorisation, 15 steps", 500**2],
        "epidemics" => ["Epidemics by Runge-Kutta, 5 steps", 20_000],
        "hidden_markov" => ["Hidden Markov likelihoods, 24 steps", 2000 * 24],
        "cancel_echo" => ["Adaptive echo filter, 20 samples", 512 * 128],
        "equalise" => ["Histogram equalisation, 3 channels", 3 * (600**2)]
      }.freeze

      # The nine velocities of the lattice, and each one's share of a fluid at rest.
      VELOCITIES = [-1, 0, 1].product([-1, 0, 1]).freeze
      SHARES = [1, 4, 1, 4, 16, 4, 1, 4, 1].map { |count| count / 36.0 }.freeze
      DECIMATION = 16
      TAPS = 128
      SAMPLES = 20

      # Gives the scores of ten classes. The size counts the pairs of a sample and a support vector.
      def kernel_classifier
        count = Integer.sqrt(size / 2)
        x = random(2 * count, 64)
        support = random(count, 64)
        coefficients = weights(count, 10)
        intercepts = random(10)
        proc { math.exp(-0.05 * squared_distances(x, support)).dot(coefficients) + intercepts }
      end

      # A periodic D2Q9 lattice, with one relaxation time.
      def lattice_boltzmann
        length = Integer.sqrt(size / 9)
        shares, *velocities = [SHARES, *VELOCITIES.transpose].map { |list| xm::SFloat.cast(list).reshape(9, 1, 1) }
        start = ready(shares * (1 + (0.1 * random(9, length, length))))
        proc { 2.times.reduce(start) { |f, _| stream(f + (1.2 * (equilibrium(f, shares, *velocities) - f))) } }
      end

      # Gives each row's median, and its mean and deviation once it is clipped to Tukey's fences.
      def winsorise
        x = ready(math.exp(3 * random(size / 1000, 1000)))
        proc do
          sorted = x.sort(axis: 1)
          lower, median, upper = [250, 500, 750].map { |rank| sorted[true, rank] }
          clipped = x.clip(*fences(lower[true, :new], upper[true, :new]))
          [median, clipped.mean(axis: 1), clipped.stddev(axis: 1)]
        end
      end

      # Mixes each channel down from its carrier, decimates it, and gives the change of phase between samples.
      def demodulate
        time = xm::SFloat.new(size / 128 / DECIMATION * DECIMATION).seq
        carrier = ready(time % 8 * (Math::PI / 4))
        signal = broadcast(carrier, math.sin(0.01 * time))
        proc { phase_steps(*baseband(signal, carrier)) }
      end

      # Moves each pixel by a field of displacements.
      def warp
        length = Integer.sqrt(size / 3)
        image = random(length, length, 3)
        down, across = Array.new(2) { ready(4 * random(length, length)) }
        proc do
          grid = xm::SFloat.new(length).seq
          rows, columns = [grid[true, :new] + down, grid + across].map { |places| places.clip(0, length - 1) }
          interpolate(image, rows, columns)
        end
      end

      # Lee and Seung's multiplicative updates, at rank 16.
      def factorise
        x, *start = [[side, side], [side, 16], [16, side]].map { |shape| ready(random(*shape).abs) }
        proc { 15.times.reduce(start) { |(w, h), _| update_factors(x, w, h) } }
      end

      # The SIR model. The size counts the scenarios, each with its own rates.
      def epidemics
        contact, recovery, infected = [0.4, 0.1, 0.02].map { |level| ready(level * (1 + (0.5 * random(size)))) }
        start = ready(xm::SFloat.vstack([1 - infected, infected, xm::SFloat.zeros(size)]))
        proc { 5.times.reduce(start) { |y, _| runge_kutta(y, 0.5) { |state| sir(state, contact, recovery) } } }
      end

      # The scaled forward algorithm, for 16 states and 50 symbols. The size counts the symbols observed.
      def hidden_markov
        initial, transitions, emissions = [[1, 16], [16, 16], [16, 50]].map { ready(softmax_of(2 * random(*_1))) }
        symbols = indices(size / 24 * 24, 50).reshape(size / 24, 24)
        proc { forward(initial, transitions, emissions, symbols) }
      end

      # Normalised least mean squares, on many channels. Gives the errors and the taps, which the size counts.
      def cancel_echo
        far = random(size / TAPS, TAPS + SAMPLES - 1)
        near = random(size / TAPS, SAMPLES)
        proc { adapt(far, near) }
      end

      # Equalises each channel of a dark image, with a limit on the contrast.
      def equalise
        length = Integer.sqrt(size / 3)
        image = ready(Array.new(2) { indices(3 * (length**2), 16) }.reduce(:*).reshape(length, length, 3))
        proc { xm::SFloat.dstack(Array.new(3) { |channel| equalise_plane(image[true, true, channel]) }) }
      end
    end
  end
end
