# frozen_string_literal: true

# The steps of a RandomProgram that make views.
module RandomViews
  private

  def define_view
    i = any_variable
    view = define("v[#{i}]#{view_of(i)}")
    @read_only << view if @read_only.include?(i)
  end

  def view_of(i)
    case @random.rand(10)
    when 0..1 then ".transpose(#{permutation(shape(i).size)})"
    when 2 then ".reverse(#{@random.rand(shape(i).size)})"
    when 3 then pick([".flatten", ".reshape(#{shape(i).reverse.join(", ")})"])
    when 4 then "[xm::Int32.new(#{shape(i)}).seq.%(#{@random.rand(2..5)}).eq(0)]"
    else "[#{subscripts(shape(i)).join(", ")}]"
    end
  end

  def permutation(rank) = rank == 1 ? "" : [*0...rank].shuffle(random: @random).join(", ")

  def subscripts(shape)
    list = shape.map { |extent| subscript(extent) }
    axis = @random.rand(shape.size)
    list[axis] = @random.rand(shape[axis]) if shape.size > 1 && chance?(0.2)
    list
  end

  def subscript(extent)
    first = @random.rand((extent / 4) + 1)
    last = extent - 1 - @random.rand((extent / 4) + 1)
    pick(["true", "#{first}..#{last}", "(#{first}..#{last}).step(#{@random.rand(2..3)})", "#{last}.step(#{first}, -1)",
          "indices(#{pick([extent, last - first + 1])}, #{extent}, #{@random.rand(1000)})"])
  end
end
