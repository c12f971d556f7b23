"""A test phone's package manager, activity manager and screen."""

from pathlib import Path

STAND_INS = Path(__file__).parent / "bin"


class Android:
    def __init__(self, phone):
        self.phone = phone
        self.sdcard = phone.folder / "data/media/0"
        self.sdcard.mkdir(parents=True)
        for name in ("packages", "running", "quirks"):
            (phone.state / name).mkdir()
        phone.write("rig/events", "")
        self.clock = 0.0
        self.wait(0)
        for script in STAND_INS.iterdir():
            phone.tool(script.name, script.read_text())
        others = (STAND_INS.parents[1] / "bin/cmd").read_text()
        phone.tool("cmd", f'[ "$1" != package ] || {{ shift; exec pm "$@"; }}\n{others}')
        for service in ("activity", "package", "power"):
            phone.write(f"rig/dumpsys/{service}", f'#!/system/bin/sh\ndump-{service} "$@"\n')
            (phone.state / "dumpsys" / service).chmod(0o755)

    def wait(self, seconds):
        """Let time pass for the app that is running, at once."""
        self.clock += seconds
        self.phone.write("rig/clock", round(self.clock * 1000))

    def quirk(self, name, text=""):
        """Each script in `bin/` lists those that it knows."""
        self.phone.write(f"rig/quirks/{name}", text)

    def mend(self, name):
        (self.phone.state / "quirks" / name).unlink()

    def install(self, app, *options):
        """By hand, as the phone's owner would. Returns what `pm` said."""
        app.write(self.phone.tmp / "by-hand.apk")
        command = f"pm install {' '.join(options)} /data/local/tmp/by-hand.apk 2>&1"
        return self.phone.shell(command, check=False).strip()

    def data(self, package):
        return self.phone.folder / "data/data" / package

    def events(self, *kinds):
        """Lines such as `install PACKAGE VERSION fresh` and `start PACKAGE VERSION`, in order."""
        lines = (self.phone.state / "events").read_text().splitlines()
        return [line for line in lines if line.split()[0] in kinds]

    @property
    def installed(self):
        return sorted(path.name for path in (self.phone.state / "packages").iterdir())

    @property
    def running(self):
        return sorted(path.name for path in (self.phone.state / "running").iterdir())
