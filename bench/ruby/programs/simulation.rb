# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Particles, grids and a solver.
    class Simulation < Topic
      LINKS = 4

      # The size counts the pairs of bodies.
      def forces
        positions = random(side, 3)
        masses = ready(random(side) + 2)
        proc { gravity(positions, masses) }
      end

      # The size counts the masses. Each is tied to four others.
      def springs
        start = Array.new(2) { random(size, 3) }
        others = indices(size * LINKS, size)
        proc do
          10.times.reduce(start) do |(positions, velocities), _|
            velocities = (0.99 * velocities) + (0.05 * tension(positions, others))
            [positions + (0.05 * velocities), velocities]
          end
        end
      end

      def heat
        start = inputs.square
        proc { start.dup.tap { |grid| 4.times { grid[1..-2, 1..-2] += 0.1 * laplacian(grid) } } }
      end

      # Gray and Scott's model.
      def reaction_diffusion
        start = [0.75, 0.25].map { |level| ready((0.2 * random(side, side)) + level) }
        proc { start.map(&:dup).tap { |u, v| 20.times { react(u, v) } } }
      end

      # The matrix is dense and symmetric, and its diagonal makes it positive definite.
      def conjugate_gradient
        matrix = positive_definite(inputs.square)
        b = inputs.array(1, side)
        proc { solve(matrix, b) }
      end

      private

      def gravity(positions, masses)
        offsets = positions[:new, true, true] - positions[true, :new, true]
        squares = (offsets**2).sum(axis: 2) + 0.01
        (offsets * (masses / (squares * math.sqrt(squares)))[true, true, :new]).sum(axis: 1)
      end

      def tension(positions, others)
        offsets = positions[others, true].reshape(size, LINKS, 3) - positions[true, :new, true]
        lengths = math.sqrt((offsets**2).sum(axis: 2, keepdims: true) + 0.01)
        (offsets * (1 - (0.5 / lengths))).sum(axis: 1)
      end

      def laplacian(grid)
        grid[0..-3, 1..-2] + grid[2..-1, 1..-2] + grid[1..-2, 0..-3] + grid[1..-2, 2..-1] - (4 * grid[1..-2, 1..-2])
      end

      def react(u, v)
        inner_u, inner_v = [u, v].map { |grid| grid[1..-2, 1..-2] }
        reaction = inner_u * inner_v * inner_v
        u[1..-2, 1..-2] += change(u, 0.16, (0.035 * (1 - inner_u)) - reaction)
        v[1..-2, 1..-2] += change(v, 0.08, reaction - (0.1 * inner_v))
      end

      def change(grid, diffusion, source) = (diffusion * laplacian(grid)) + source

      def positive_definite(noise) = ready(((noise + noise.transpose) / (8 * Math.sqrt(side))) + xm::SFloat.eye(side))

      def solve(matrix, b)
        x = xm::SFloat.zeros(b.size)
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
end
