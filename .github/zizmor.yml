rules:
  unpinned-uses:
    config:
      policies:
        org/devbench-action: ref-pin
        "*": hash-pin
  # It asks for `uses: $/`, which actionlint does not know yet.
  self-repository:
    disable: true
