# frozen_string_literal: true

require_relative "../test_helper"

# Holds Cumo's names to those that reflection finds in Numo.
class ApiTest < Test::Unit::TestCase
  # Numo's classes and modules, by their path below it.
  def self.scopes(scope = Numo, path = [])
    inner = scope.constants(false).sort.select { |name| scope.const_get(name).then { own_module?(_1, scope, name) } }
    inner.reduce({ path => scope }) { |all, name| all.merge(scopes(scope.const_get(name), [*path, name])) }
  end

  def self.own_module?(value, scope, name) = value.is_a?(Module) && value.name == "#{scope}::#{name}"

  def counterpart(path) = path.reduce(Cumo) { |scope, name| scope.const_get(name, false) }
  def renamed(scope) = scope.name.sub("Numo", "Cumo")

  scopes.each do |path, original|
    test "#{["Cumo", *path].join("::")} has every instance method" do
      assert_empty(original.public_instance_methods - counterpart(path).public_instance_methods)
    end

    test "#{["Cumo", *path].join("::")} has every singleton method" do
      # Numo's NMath reaches its functions through method_missing.
      assert_empty(original.public_methods - counterpart(path).public_methods - [:method_missing])
    end

    test "#{["Cumo", *path].join("::")} has every constant" do
      assert_empty(original.constants - counterpart(path).constants)
    end
  end

  test "reflection reaches the dtypes, the errors and the Math modules" do
    assert_empty([Numo::RObject, Numo::NArray::ShapeError, Numo::DFloat::Math, Numo::NMath] - ApiTest.scopes.values)
  end

  test "classes inherit as Numo's do" do
    ApiTest.scopes.each do |path, original|
      assert_equal(renamed(original.superclass), counterpart(path).superclass.name) if original.is_a?(Class)
    end
  end

  test "other names of classes mean the same classes" do
    Numo.constants.each { |name| assert_equal(renamed(Numo.const_get(name)), Cumo.const_get(name).name) }
  end

  test "NMath answers to every function of the Math modules" do
    assert_empty(Numo::DFloat::Math.singleton_methods.reject { |name| Cumo::NMath.respond_to?(name) })
  end

  test "what numo-narray-alt adds is there" do
    assert_equal([true, true], [Cumo::NArray::ALTERNATIVE, Cumo::NArray.alternative?])
    assert_empty([:argsort] - Cumo::NArray.public_instance_methods)
    [:Bit, *Samples::INTEGERS].each { |dtype| assert_empty(%i[mean var stddev rms] - Cumo.const_get(dtype).instance_methods) }
  end
end
