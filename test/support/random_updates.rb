# frozen_string_literal: true

# A seeded run of partial writes to a few grids, among results that read them and are looked at late, or never.
class RandomUpdates
  # Saving a part, saving the region and copying the rest each win at some of these sizes.
  SHAPES = [[12, 10], [90, 100], [260, 256], [600, 250]].freeze
  STEPS = { assign: 6, accumulate: 3, update_in_place: 2, repeat: 2, rebuild: 1, keep: 4, keep_job: 1,
            keep_reduction: 1, write_element: 1, look: 1, from_thread: 1 }
          .flat_map { |step, weight| [step] * weight }.freeze
  LENGTH = 60

  attr_reader :observations

  def initialize(xm, seed)
    @xm = xm
    @random = Random.new(seed)
    @shape = SHAPES[seed % SHAPES.size]
    @grids = Array.new(2) { |number| (xm::Int32.new(*@shape).seq * (number + 3)) % 101 }
    @regions = Array.new(3) { region(extents) }
    @kept = []
    @observations = []
    LENGTH.times { send(pick(STEPS)) }
    (@kept + @grids).shuffle(random: @random).each { |array| see(array) }
  end

  private

  def pick(choices) = choices.sample(random: @random)
  def grid = pick(@grids)
  def see(array) = @observations << [array.shape, array.to_binary.b.hash]
  def extents = @shape.map { |length| pick([1, 2, length / 8, length / 2, length - 2, length]).clamp(1..) }
  def usual_region = @random.rand < 0.6 ? pick(@regions) : region(extents)

  def region(extents)
    extents.zip(@shape).map do |extent, length|
      step = 2 * extent <= length && @random.rand < 0.3 ? 2 : 1
      span = ((extent - 1) * step) + 1
      first = pick([0, length - span, @random.rand(0..(length - span))])
      range = (first...(first + span)).step(step)
      @random.rand < 0.1 ? range.to_a.reverse : range
    end
  end

  def value(extents)
    part = -> { grid[*region(extents)] }
    case @random.rand(6)
    when 0 then @random.rand(9)
    when 1 then part.call.dup
    when 2 then (grid * 2).max(axis: 0, keepdims: true)[true, 0...extents.last]
    when 3 then @kept.reverse.find { |array| array.shape == extents && array.is_a?(@xm::Int32) } || 1
    else (part.call + part.call) % 97
    end
  end

  def extents_of(region) = region.map { |subscript| subscript.to_a.size }

  def assign(target = grid, region = usual_region)
    target[*region] = value(extents_of(region))
  end

  def accumulate(target = grid, region = usual_region)
    sum = target[*region] + value(extents_of(region))
    @kept << sum if @random.rand < 0.3
    target[*region] = sum % 89
  end

  def update_in_place(region = usual_region) = grid[*region].inplace ^ value(extents_of(region))

  def repeat
    region = usual_region
    step = pick(%i[assign accumulate])
    pick([2, 3, 20]).times { @grids.each { |target| send(step, target, region) } }
  end

  # The parts may cover the zeros, or leave some, and something may read them in between.
  def rebuild
    fresh = @xm::Int32.zeros(*@shape)
    [0, 1].shuffle(random: @random).take(pick([1, 2, 2])).each do |first|
      assign(fresh, [(first...@shape.first).step(2), 0...@shape.last])
      @kept << (fresh[*usual_region] + 1) if @random.rand < 0.3
    end
    @grids[@random.rand(2)] = fresh
  end

  def keep = @kept << ((@random.rand < 0.3 ? grid : grid[*usual_region]) * 3)
  def keep_job = @kept << grid[*usual_region].cumsum(axis: 1)
  def keep_reduction = @kept << (grid[*usual_region] + 1).max(axis: 0, keepdims: true)
  def write_element = grid[*@shape.map { |length| @random.rand(length) }] = 5
  def look = see(pick(@kept + @grids))
  def from_thread = Thread.new { send(pick(%i[assign accumulate keep_job keep_reduction])) }.join
end
