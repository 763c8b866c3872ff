"""Downloads that either arrive whole and checked, or leave nothing behind."""

import hashlib
import http.client
import ssl
import time
import urllib.error
import urllib.parse
import urllib.request
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO

from arrax._files import replacing
from arrax._typing import PathLike

__all__ = ["check_sha1", "download"]

CHUNK_BYTES = 1 << 16
SILENCE_SECONDS = 60
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 8


def check_sha1(filename: PathLike, sha1_hash: str) -> bool:
    """Whether a file has this SHA-1, which is in hexadecimal."""
    with open(filename, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest() == sha1_hash.lower()


def download(
    url: str,
    path: PathLike | None = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
    verify_ssl: bool = True,
) -> str:
    """Downloads to `path`, a file or an existing folder, and returns the name of the file.

    A file that is there already is kept, unless `overwrite` is set or it fails `sha1_hash`.
    A failed connection or server is tried again up to `retries` times.
    """
    target = Path(path or ".").expanduser()
    if target.is_dir():
        name = urllib.parse.urlsplit(url).path.rpartition("/")[2]
        if name in ("", ".", ".."):
            raise ValueError(f"{url} does not end in the name of a file, so `path` must be one")
        target /= name

    def is_intact(file: Path) -> bool:
        return not sha1_hash or check_sha1(file, sha1_hash)

    def verify(file: Path) -> None:
        if not is_intact(file):
            raise ValueError(f"{url} does not have the SHA-1 {sha1_hash}")

    if overwrite or not (target.exists() and is_intact(target)):
        fetch(url, target, verify, retries, verify_ssl)
    return str(target)


def fetch(
    url: str,
    target: Path,
    verify: Callable[[Path], object],
    retries: int = 5,
    verify_ssl: bool = True,
) -> None:
    """Downloads a file, which takes the name `target` only if `verify` does not raise for it."""
    if retries < 0:
        raise ValueError(f"`retries` cannot be negative, as {retries} is")
    context = ssl.create_default_context()
    if not verify_ssl:
        warnings.warn(f"the certificate for {url} is not being checked", stacklevel=3)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE

    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft:
        for attempt in range(retries + 1):
            try:
                _transfer(url, draft, target.name, context)
                break
            except (OSError, http.client.HTTPException) as fault:
                if attempt == retries or _is_lasting(fault):
                    raise OSError(f"cannot download {url}: {fault}") from fault
            draft.seek(0)
            draft.truncate()
            time.sleep(min(FIRST_PAUSE_SECONDS * 2**attempt, LONGEST_PAUSE_SECONDS))
        draft.flush()
        verify(Path(draft.name))


def _transfer(url: str, file: IO[bytes], label: str, context: ssl.SSLContext) -> None:
    from tqdm import tqdm  # Slow to import, and seldom needed.

    with urllib.request.urlopen(url, timeout=SILENCE_SECONDS, context=context) as response:
        promised = response.headers.get("Content-Length", "")
        total = int(promised) if promised.isdigit() else None
        with tqdm(desc=label, total=total, unit="B", unit_scale=True) as progress:
            while chunk := response.read(CHUNK_BYTES):
                progress.update(file.write(chunk))
    if total not in (None, file.tell()):
        raise ConnectionError(f"only {file.tell()} of {total} bytes arrived")


def _is_lasting(fault: Exception) -> bool:
    """Whether another attempt would fail in the same way."""
    if isinstance(fault, urllib.error.HTTPError):
        return fault.code < 500 and fault.code not in (408, 429)
    reason = getattr(fault, "reason", None)
    return isinstance(reason, ssl.SSLCertVerificationError | FileNotFoundError)
