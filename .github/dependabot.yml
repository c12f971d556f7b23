# Python packages are not here: their locks cover every platform, and only scripts/lock keeps that.
version: 2
updates:
  - package-ecosystem: github-actions
    directories: ["/", "/examples/*/.github/workflows"]
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]
    ignore:
      - dependency-name: org/devbench-action
  - package-ecosystem: npm
    directory: /tests/rig/setup/act
    schedule:
      interval: monthly
    cooldown:
      default-days: 7
    groups:
      artifact-client:
        patterns: ["*"]
