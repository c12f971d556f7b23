"""Real workflows and the real action.yml, run by `act` in host mode against the stand-in GitHub.

    log = act.run(github.push())

Where act is not GitHub's runner: every job runs on this one machine, a checkout is a copy of the
work tree, and the steps of a composite action see its inputs as INPUT_* and the runtime token.
"""
