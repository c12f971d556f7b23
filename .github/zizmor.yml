rules:
  unpinned-uses:
    config:
      policies:
        org/devbench-action: ref-pin
        "*": hash-pin
