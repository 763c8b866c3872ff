"""Builds and loads stand-ins for NVIDIA's libraries, which run generated kernels on the host.

arrax finds them as it would find the real ones. They are built once for each version of this
folder, under `target/`, and so is each kernel.
"""

import ctypes
import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).parent
VERSION = hashlib.sha1(
    b"".join(path.read_bytes() for path in sorted(SOURCES.glob("*.*")))
).hexdigest()[:12]
ROOT = SOURCES.parents[2] / "target" / "stand-in" / VERSION
DRIVER, PACKAGES, KERNELS = ROOT / "driver", ROOT / "packages", ROOT / "kernels"

LIBRARIES = {
    DRIVER / "libcuda.so.1": "driver.cpp",
    PACKAGES / "nvidia/cu13/lib/libnvrtc.so.13": "nvrtc.cpp",
    PACKAGES / "nvidia/cu13/lib/libcublas.so.13": "libraries.cpp",
    PACKAGES / "nvidia/cudnn/lib/libcudnn.so.9": "libraries.cpp",
}


def from_nvidia(path):
    """A file of one of NVIDIA's own packages, if that is installed."""
    found = (Path(folder) / "nvidia" / path for folder in sys.path if folder != str(PACKAGES))
    return next((path for path in found if path.exists()), None)


def build():
    header = from_nvidia("cu13/include/cuda.h")
    assert header, "the stand-ins need NVIDIA's headers: pip install --group test"
    for library, source in LIBRARIES.items():
        library.parent.mkdir(parents=True, exist_ok=True)
        command = ["g++", "-std=c++17", "-O1", "-fcx-limited-range", "-shared", "-fPIC"]
        command += [f'-DFOLDER="{KERNELS}"', f'-DSCRIPT="{SOURCES / "compile.sh"}"']
        command += ["-I", header.parent, SOURCES / source, f"-Wl,-soname,{library.name}"]
        command += [DRIVER / "libcuda.so.1"] * (source == "libraries.cpp")
        subprocess.run([*command, "-o", library], check=True)


def install():
    """Puts the stand-ins in the way of this process and its children, and gives the driver."""
    ROOT.mkdir(parents=True, exist_ok=True)
    with open(ROOT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not all(library.exists() for library in LIBRARIES):
            build()
    sys.path.insert(0, str(PACKAGES))
    os.environ["LD_LIBRARY_PATH"] = str(DRIVER)
    os.environ["ARRAX_CACHE_DIR"] = str(ROOT / "cache")
    # The loader has read its path already, but finds a library that is loaded by its name.
    return next(iter([ctypes.CDLL(str(library)) for library in LIBRARIES]))
