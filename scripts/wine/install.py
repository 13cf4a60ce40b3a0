"""Install the checkout into a Windows Python, for scripts/check-windows.

Usage: install.py PYTHON_DIRECTORY PORT
"""

import io
import shutil
import sys
import zipfile
from importlib.resources import files
from pathlib import Path

ROOT_DIRECTORY = Path(__file__).parents[2]
# Wine 8 reports the modification time as the birth time, so the installed copy asks git_server.py.
BIRTH_TIME_OVERRIDE = """

def read_birth_ns(path, stat):
    import socket

    name = os.path.abspath(path).encode("utf-16-le", "surrogatepass")
    with socket.create_connection(("127.0.0.1", {port})) as connection:
        connection.sendall(b"B" + struct.pack("i", len(name)) + name)
        return struct.unpack("q", connection.makefile("rb").read(8))[0] or None
"""
ENTRY_SCRIPT = """\
import sys
from gitmeter.cli.main import main
if __name__ == "__main__":
    sys.exit(main())
"""


def install_package(python_directory: Path, port: str) -> None:
    package_directory = python_directory / "Lib/site-packages/gitmeter"
    shutil.rmtree(package_directory, ignore_errors=True)
    ignore_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT_DIRECTORY / "gitmeter", package_directory, ignore=ignore_caches)
    with open(package_directory / "git/identity.py", "a") as file:
        file.write(BIRTH_TIME_OVERRIDE.format(port=port))


def install_executable(python_directory: Path) -> None:
    """Write git-meter.exe as pip does on Windows: its launcher, a shebang and a zipped script."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zip_file:
        zip_file.writestr("__main__.py", ENTRY_SCRIPT)
    launcher = files("pip._vendor.distlib").joinpath("t64.exe").read_bytes()
    shebang = f'#!"Z:{python_directory}/python.exe"\n'.encode()
    path = python_directory / "Scripts/git-meter.exe"
    path.write_bytes(launcher + shebang + archive.getvalue())


if __name__ == "__main__":
    install_package(Path(sys.argv[1]), sys.argv[2])
    install_executable(Path(sys.argv[1]))
