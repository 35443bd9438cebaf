// Times mlpack's perceptron on the files that compare.py writes, and prints the result as JSON.
// Usage: mlpack (train | classify) PREFIX INPUTS SAMPLES CLASSES EPOCHS

#include <algorithm>
#include <vector>

#include <mlpack/core.hpp>
#include <mlpack/methods/perceptron.hpp>

// The same minimums as in benches/common/timer.rs.
constexpr size_t MIN_ROUND_COUNT = 3;
constexpr double MIN_TOTAL_SECONDS = 0.2;

template <typename T> arma::Col<T> read_array(const std::string& path) {
    arma::Col<T> values;
    if (!values.load(path, arma::raw_binary)) throw std::runtime_error("cannot read " + path);
    return values;
}

// Prints the time of the fastest round, and the relative excess of the median over it.
template <typename Function> void print_timing(Function function) {
    std::vector<double> rounds;
    double total_seconds = 0;
    while (rounds.size() < MIN_ROUND_COUNT || total_seconds < MIN_TOTAL_SECONDS) {
        arma::wall_clock clock;
        clock.tic();
        function();
        rounds.push_back(clock.toc());
        total_seconds += rounds.back();
    }
    std::sort(rounds.begin(), rounds.end());
    const double spread = rounds[rounds.size() / 2] / rounds[0] - 1;
    std::cout << "{\"seconds\": " << rounds[0] << ", \"spread\": " << spread << "}\n";
}

int main(int, char** argv) {
    const std::string operation = argv[1];
    const std::string prefix = argv[2];
    const size_t input_count = std::stoul(argv[3]);
    const size_t sample_count = std::stoul(argv[4]);
    const size_t class_count = std::stoul(argv[5]);
    const size_t epochs = std::stoul(argv[6]);
    arma::vec values = read_array<double>(prefix + ".values");
    const arma::mat p(values.memptr(), input_count, sample_count, false);
    const arma::Row<size_t> labels = read_array<size_t>(prefix + ".labels").t();

    const auto train = [&] { return mlpack::Perceptron<>(p, labels, class_count, epochs); };
    if (operation == "train") {
        print_timing(train);
    } else {
        auto model = train();
        arma::Row<size_t> predictions;
        print_timing([&] { model.Classify(p, predictions); });
    }
}
