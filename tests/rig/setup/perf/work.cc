// Ten functions that differ only in their cost, of which the last two are in a shared library.
//
//   -DLIBRARY   builds that library
//   -DSLOW=N    makes the Nth take half as long again; the third is not the hottest
//   -DGOOGLE    runs them in Google Benchmark, beside another entry; else they run argv[1] times
//   -DRESHAPED  renames the first and inlines the second, at no cost
//   -DWAITING   sleeps a little in each round
#include <unistd.h>

#include <cstdlib>

#ifndef SLOW
#define SLOW 0
#endif
#define CALLED __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
#define STAGE(how, name, number, cost)                                    \
  how long name(long x) {                                                 \
    for (int i = (SLOW == number ? 1500 : 1000) * cost; i; i--) {         \
      x = x * 6364136223846793005UL + number;                             \
      asm volatile("" : "+r"(x));                                         \
    }                                                                     \
    return x;                                                             \
  }

namespace engine {
#ifdef LIBRARY
STAGE(CALLED, quantize, 9, 15)
STAGE(CALLED, pack, 10, 5)
}
#else
long quantize(long), pack(long);
#ifdef RESHAPED
#define multiply matmul
STAGE(INLINED, convolve, 2, 15)
#else
STAGE(CALLED, convolve, 2, 15)
#endif
STAGE(CALLED, multiply, 1, 25)
STAGE(CALLED, normalize, 3, 15)
STAGE(CALLED, pool, 4, 5)
STAGE(CALLED, activate, 5, 5)
STAGE(CALLED, transpose, 6, 5)
STAGE(CALLED, gather, 7, 5)
STAGE(CALLED, sample, 8, 5)

CALLED long infer(long x) {
#ifdef WAITING
  usleep(200);
#endif
  x = pool(normalize(convolve(multiply(x))));
  return pack(quantize(sample(gather(transpose(activate(x)))))) + 1;
}
}

#ifdef GOOGLE
#include <benchmark/benchmark.h>

void BM_infer(benchmark::State& state) {
  long x = 1;
  for (auto _ : state) benchmark::DoNotOptimize(x = engine::infer(x));
}
void BM_pool(benchmark::State& state) {
  long x = 1;
  for (auto _ : state) benchmark::DoNotOptimize(x = engine::pool(x));
}
BENCHMARK(BM_infer);
BENCHMARK(BM_pool);
BENCHMARK_MAIN();
#else
#include <cstdio>
#include <ctime>

// It reports its CPU time, which a busy machine disturbs less; with -DWAITING, the time that passed.
double now() {
  timespec time;
#ifdef WAITING
  clock_gettime(CLOCK_MONOTONIC, &time);
#else
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
#endif
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int argc, char** argv) {
  long x = 1;
  double start = now();
  for (int round = atoi(argv[1]); round; round--) x = engine::infer(x);
  printf("{\"metric\": \"latency\", \"value\": %f, \"unit\": \"ms\"}\n", now() - start);
  return x == 0;
}
#endif
#endif
