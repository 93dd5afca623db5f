# frozen_string_literal: true

# Rumale's estimators on fixed data. Whichever Rumale is on the load path runs them: the original or the renamed.
class Estimators
  GEMS = %w[core clustering decomposition evaluation_measure naive_bayes nearest_neighbors neural_network
            preprocessing].map { |part| "rumale-#{part}" }.freeze

  # Each estimator's class, its options, and what to read from it once it is fitted.
  CASES = {
    "clustering/k_means" => [:KMeans, { n_clusters: 3, random_seed: 1 }, %i[cluster_centers predict]],
    "clustering/mini_batch_k_means" =>
      [:MiniBatchKMeans, { n_clusters: 3, batch_size: 20, max_iter: 3, random_seed: 1 }, %i[cluster_centers predict]],
    "clustering/gaussian_mixture" =>
      [:GaussianMixture, { n_clusters: 3, max_iter: 5, random_seed: 1 }, %i[weights means covariances predict]],
    "clustering/dbscan" => [:DBSCAN, { eps: 1.5, min_samples: 3 }, %i[core_sample_ids labels]],
    "clustering/single_linkage" => [:SingleLinkage, { n_clusters: 3 }, %i[labels]],
    "decomposition/pca" => [:PCA, { solver: "fpt", random_seed: 1 }, %i[components transform]],
    "decomposition/nmf" => [:NMF, { max_iter: 10, random_seed: 1 }, %i[components transform]],
    "naive_bayes/gaussian_nb" => [:GaussianNB, {}, %i[means variances predict_proba predict]],
    "naive_bayes/multinomial_nb" => [:MultinomialNB, {}, %i[feature_probs predict_proba predict]],
    "naive_bayes/bernoulli_nb" => [:BernoulliNB, { bin_threshold: 2.0 }, %i[feature_probs predict_proba]],
    "nearest_neighbors/k_neighbors_classifier" => [:KNeighborsClassifier, {}, %i[decision_function predict]],
    "neural_network/mlp_classifier" =>
      [:MLPClassifier, { hidden_units: [8], max_iter: 5, batch_size: 20, random_seed: 1 }, %i[predict_proba predict]],
    "preprocessing/standard_scaler" => [:StandardScaler, {}, %i[mean_vec std_vec transform]],
    "preprocessing/min_max_scaler" => [:MinMaxScaler, {}, %i[min_vec max_vec transform]],
    "preprocessing/polynomial_features" => [:PolynomialFeatures, { degree: 3 }, %i[transform]]
  }.freeze

  def initialize(xm, path)
    require "rumale/#{path}"
    @xm = xm
    name, @options, @readers = CASES.fetch(path)
    @class = Rumale.const_get(File.dirname(path).split("_").map(&:capitalize).join).const_get(name)
  end

  def fit = @class.new(**@options).fit(samples(60, seed: 1), @xm::Int32.new(60).seq % 3)

  # Its attributes, and its results for samples that it has not seen.
  def answers(model = fit)
    @readers.to_h do |name|
      [name, model.method(name).arity.zero? ? model.public_send(name) : model.public_send(name, samples(15, seed: 2))]
    end
  end

  private

  # Three overlapping clouds of positive points, in turn.
  def samples(count, seed:)
    random = Random.new(seed)
    @xm::DFloat.cast(Array.new(count) { |row| Array.new(4) { |column| ((row + column) % 3) + random.rand(2.5) } })
  end
end
