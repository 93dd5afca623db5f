# frozen_string_literal: true

module Bench
  # Whole programs, as a Numo user would write them. Each public method makes the operands and gives the block to time.
  # python/programs.py has their twins.
  class Programs
    RATE = 0.02
    VOLATILITY = 0.3
    CLUSTERS = 10
    FEATURES = 10

    def initialize(inputs)
      @inputs = inputs
      @xm = inputs.xm
    end

    def black_scholes
      a, b, c = @inputs.vectors(3)
      operands = [(a * 10) + 30, (b * 10) + 30, c + 1.25].map { |operand| @inputs.ready(operand) }
      proc { call_price(*operands) }
    end

    def heat
      start = @inputs.square
      proc { start.dup.tap { |grid| 4.times { diffuse(grid) } } }
    end

    # The size counts the differences between points and centres.
    def k_means
      points = @inputs.array(0, @inputs.size / (CLUSTERS * FEATURES), FEATURES)
      proc { 3.times.reduce(points[0...CLUSTERS, true]) { |centres, _| move_centres(points, centres) } }
    end

    def softmax
      x = @inputs.square
      proc do
        exponentials = @xm::NMath.exp(x - x.max(axis: 1, keepdims: true))
        exponentials / exponentials.sum(axis: 1, keepdims: true)
      end
    end

    # The matrix is dense and symmetric, and its diagonal makes it positive definite.
    def conjugate_gradient
      side = @inputs.side
      noise = @inputs.square
      matrix = @inputs.ready(((noise + noise.transpose) / (8 * Math.sqrt(side))) + @xm::SFloat.eye(side))
      b = @inputs.array(1, side)
      proc { solve(matrix, b) }
    end

    private

    def call_price(spot, strike, years)
      math = @xm::NMath
      spread = VOLATILITY * math.sqrt(years)
      d1 = (math.log(spot / strike) + ((RATE + ((VOLATILITY**2) / 2)) * years)) / spread
      (spot * normal_cdf(d1)) - (strike * math.exp(-RATE * years) * normal_cdf(d1 - spread))
    end

    def normal_cdf(x) = 0.5 * (1 + @xm::NMath.erf(x / Math.sqrt(2)))

    def diffuse(grid)
      centre = grid[1..-2, 1..-2]
      neighbours = grid[0..-3, 1..-2] + grid[2..-1, 1..-2] + grid[1..-2, 0..-3] + grid[1..-2, 2..-1]
      grid[1..-2, 1..-2] = centre + (0.1 * (neighbours - (4 * centre)))
    end

    def move_centres(points, centres)
      nearest = ((points[true, :new, true] - centres)**2).sum(axis: 2).argmin(axis: 1)
      members = @xm::SFloat.cast(nearest[true, :new].eq(@xm::Int32.new(CLUSTERS).seq))
      members.transpose.dot(points) / members.sum(axis: 0)[true, :new]
    end

    def solve(matrix, b)
      x = @xm::SFloat.zeros(b.size)
      residual = direction = b
      norm = residual.dot(residual)
      10.times do
        image = matrix.dot(direction)
        step = norm / direction.dot(image)
        x += step * direction
        residual -= step * image
        previous = norm
        norm = residual.dot(residual)
        direction = residual + (norm / previous * direction)
      end
      x
    end
  end
end
