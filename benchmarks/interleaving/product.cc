// A Google Benchmark program: product FILE THREADS ROUNDS. It multiplies a matrix by a vector.
//
// WORK scales its rounds. It then sleeps for SLEEP_MS, and reads READS blocks of the file.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

constexpr int kSide = 256;

static void Multiply(int rounds) {
  std::vector<float> matrix(kSide * kSide, 1.f / kSide), in(kSide, 1.f), out(kSide);
  for (int round = 0; round < rounds; ++round) {
    for (int row = 0; row < kSide; ++row) {
      float sum = 0;
      for (int column = 0; column < kSide; ++column) sum += matrix[row * kSide + column] * in[column];
      out[row] = sum;
    }
    benchmark::DoNotOptimize(out.data());
    in.swap(out);
  }
}

// Past the page cache, where the file system has one.
static void Read(const char* path, int blocks) {
  alignas(4096) static char block[1 << 16];
  int file = open(path, O_RDONLY | O_DIRECT);
  if (file < 0) file = open(path, O_RDONLY);
  for (int number = 0; number < blocks; ++number) {
    if (pread(file, block, sizeof block, number % 64 * sizeof block) < 0) std::abort();
  }
  close(file);
}

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const int threads = std::atoi(argv[2]), rounds = std::atoi(argv[3]);
  benchmark::RegisterBenchmark("Product", [&](benchmark::State& state) {
    for (auto _ : state) {
      Multiply(rounds * WORK);
      if (state.thread_index() > 0) continue;
      if (SLEEP_MS) std::this_thread::sleep_for(std::chrono::milliseconds(SLEEP_MS));
      if (READS) Read(argv[1], READS);
    }
  })->Threads(threads)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
  benchmark::RunSpecifiedBenchmarks();
}
