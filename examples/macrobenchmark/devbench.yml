devices: android
budget: 45m
confirm: 30m # more time, spent only on what looks slower

# benchmarkRelease is the variant that the Baseline Profile Gradle plugin makes. Without that
# plugin, use the `benchmark` build type here and in the workflow.
benchmarks:
  macrobenchmark:
    apk: app/build/outputs/apk/benchmarkRelease/app-benchmarkRelease.apk
    test-apk: macrobenchmark/build/outputs/apk/benchmarkRelease/macrobenchmark-benchmarkRelease.apk
    # Each launch runs every test that these select, so keep their `iterations` low.
    args: -e androidx.benchmark.enabledRules Macrobenchmark -e class com.example.macrobenchmark.StartupBenchmark
    timeout: 10m

  # With no test APK, devbench times the app's cold start itself.
  cold-start:
    apk: app/build/outputs/apk/benchmarkRelease/app-benchmarkRelease.apk
