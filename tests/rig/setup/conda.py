"""usage: conda.py PREFIX SPEC...

Installs packages from conda-forge into PREFIX with py-rattler, the conda project's own library,
so that the machine needs no conda, mamba or root.
"""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path


async def install(prefix, specs, scratch):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=scratch / "packages", show_progress=False)


def main(prefix, *specs):
    with tempfile.TemporaryDirectory(dir=Path(prefix).parent) as scratch:
        uv = Path(sys.executable).with_name("uv")
        target = ["--python", sys.executable, "--target", scratch]
        subprocess.run([uv, "pip", "install", *target, "py-rattler==0.30.0"], check=True)
        sys.path.insert(0, scratch)
        asyncio.run(install(prefix, specs, Path(scratch)))


if __name__ == "__main__":
    main(*sys.argv[1:])
