// The whole of a benchmark app. Name devbench.h as the target's bridging header.
import SwiftUI

@main
struct BenchApp: App {
    init() {
        devbench_begin()
        // iOS ends an app whose main thread is busy at launch.
        DispatchQueue.global(qos: .userInitiated).async { devbench_end(benchmark()) }
    }

    var body: some Scene { WindowGroup { Text("Benchmarking") } }
}

func benchmark() -> Int32 {
    guard let path = CommandLine.arguments.last,
          let model = FileManager.default.contents(atPath: path)
    else {
        print("Cannot read the model.")
        return 1
    }
    for _ in 0..<10 {
        let start = DispatchTime.now().uptimeNanoseconds
        let checksum = model.reduce(0) { ($0 &* 31) &+ Int($1) }  // Your work goes here.
        let elapsed = DispatchTime.now().uptimeNanoseconds - start
        print("checksum \(checksum)")
        print(#"{"metric": "decode", "value": \#(elapsed), "unit": "ns"}"#)
    }
    return 0
}
