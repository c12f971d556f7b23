devices: ios
cooldown: 10s # An iPhone tells no temperature, so devbench pauses between pairs.
confirm: 30m # more time, spent only on what looks slower

benchmarks:
  decode:
    app: build/Build/Products/Release-iphoneos/Bench.app
    args: --model {model}
    resources:
      model: models/tiny.bin
    timeout: 5m
