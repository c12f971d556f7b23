name: A device does not work
description: A phone or a runner on which devbench fails, or reads something wrongly.
labels: [device]
body:
  - type: textarea
    id: what
    attributes:
      label: What happened
      description: The command or workflow, what it said, and what you expected.
    validations: {required: true}
  - type: textarea
    id: transcript
    attributes:
      label: The transcript of `devbench doctor`
      description: >-
        Run `devbench doctor` on the machine that has the phone, and drop the
        `devbench-doctor.json` that it writes here. Serials and names are masked in it, but
        not in what the command prints. It may become one of our tests.
    validations: {required: true}
