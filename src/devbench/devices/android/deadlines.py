"""How long each thing may take, in seconds."""

POLL = 0.1
"""Between looks at whether to give up."""
ANSWER = 10.0
"""For the adb server to answer, or a phone to start a shell."""
COMMAND = 60.0
"""For one of devbench's own commands, and for a transfer to make any progress."""
FILES = 600.0
"""To unpack, flush or delete a payload."""
USER_COMMAND = 300.0
"""For each command of `setup` and `teardown`."""
SETTLE = 2.0
"""For a phone that adb has only just met to become ready."""
RETURN = 60.0
"""For a phone that was lost to come back."""
BOOT = 120.0
"""For Android to finish starting, once adb has the phone."""
HEARTBEAT = 5.0
"""Between signs of life on a lease."""
STALL = 1.0
"""For the answer to one, after which the phone counts as having stalled."""
SILENCE = 30.0
"""Without an answer to any, after which the phone counts as lost."""
LEASE = 90
"""Without any, after which the phone ends the lease: the runner may have lost its power."""
