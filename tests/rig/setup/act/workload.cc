// A Google Benchmark program that reads a resource file: workload FILE [benchmark flags].
//
// It reports its time by hand, as a fixed cost for each byte that it went through, give or take 1%.
// A clock would report the load on the test machine, which no test can assert on.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

constexpr double kSecondsPerByte = 1e-6;

static std::string model;

static void Checksum(benchmark::State& state) {
  std::random_device entropy;
  std::uniform_real_distribution<double> jitter(0.99, 1.01);
  for (auto _ : state) {
    size_t bytes = 0;
    unsigned sum = 0;
    for (int pass = 0; pass < PASSES; ++pass) {
      for (unsigned char byte : model) {
        sum = sum * 31 + byte;
        ++bytes;
      }
    }
    benchmark::DoNotOptimize(sum);
    state.SetIterationTime(bytes * kSecondsPerByte * jitter(entropy));
  }
}
BENCHMARK(Checksum)->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::ifstream file(argc > 1 ? argv[1] : "", std::ios::binary);
  if (!file) {
    std::fputs("cannot open the model\n", stderr);
    return 1;
  }
  model.assign(std::istreambuf_iterator<char>(file), {});
#ifdef CRASH
  std::fprintf(stderr, "tensor 7 lies outside the model's %zu bytes\n", model.size());
  std::abort();
#endif
  benchmark::RunSpecifiedBenchmarks();
}
