"""Stand-ins at the far end of the wire: phones behind a real adb server, iPhones, and GitHub."""
