devices: android
budget: 30m
confirm: 30m # more time, spent only on what looks slower

benchmarks:
  llama:
    binary: cmake-out-android/examples/models/llama/llama_main
    # Greedy sampling and a fixed length make every launch do the same work.
    args: >-
      --model_path={model} --tokenizer_path={tokenizer}
      --prompt="Explain how a compiler turns source code into a program."
      --temperature=0 --max_new_tokens=64 --ignore_eos --cpu_threads={cores} --warmup
    resources:
      # On the runner. They are copied to each phone once, and are not put in the baseline artifact.
      model: /srv/models/llama-3.2-1b/model.pte
      tokenizer: /srv/models/llama-3.2-1b/tokenizer.model
    cpus: cluster # like cores; {cores} is their number
    counters: [memory]
    timeout: 5m
