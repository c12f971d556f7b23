"""How a run tells whoever is watching what it is doing."""


class Observer:
    """Does nothing. It is called from one thread for each device, and all text is untrusted."""

    def progress(self, device: str, done: int, total: int, activity: str) -> None:
        """`done` of the device's `total` cases have ended."""

    def echo(self, text: str) -> None:
        """In debug mode: the exact command, and then its output as it comes."""
