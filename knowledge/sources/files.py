"""Finding the files in a folder of documents."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from knowledge.articles import Skipped
from knowledge.formats import readers

Stamp = tuple[int, ...]

_IGNORED = re.compile(
    r"(agent|desk)\.ya?ml|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|gif|svg|webp|avif|heic|bmp|tiff?"
    r"|ico|css|scss|js|map|woff2?|ttf|otf|eot|mp[34]|mov|webm|wav|tmp|bak|swp)",
    re.IGNORECASE,
)


def is_hidden(name: str) -> bool:
    """Dot files, Office's lock files, editors' backups and what macOS adds to an archive."""
    return name.startswith((".", "~$", "__MACOSX")) or name.endswith("~")


def is_document(path: Path) -> bool:
    return path.suffix.lower() in readers.READERS and not is_hidden(path.name)


def stamp(status: os.stat_result) -> Stamp:
    # A copy can keep its size and modification time, but not its change time.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def walk(root: Path, others: Collection[Path]) -> Iterator[tuple[str, Stamp] | Skipped]:
    """Yield each file's path within `root`, leaving out folders of `others` that lie inside it."""
    real = Path(os.path.realpath(root))
    inner = [p for other in others if real in (p := Path(os.path.realpath(other))).parents]
    seen: set[Path] = set()
    pending = [("", real)]
    while pending:
        prefix, folder = pending.pop()
        if folder in seen or folder in inner:
            continue
        seen.add(folder)
        try:
            entries = _entries(folder)
        except OSError as error:
            yield Skipped(root / prefix, f"the folder cannot be read ({error.strerror})")
            continue
        for entry in entries:
            name = prefix + entry.name
            try:
                if entry.is_symlink() and not _stays_inside(entry.path, real, inner):
                    yield Skipped(root / name, "it is a link that leads outside the folder")
                elif entry.is_dir():
                    # Links go last, so that a folder with two names is known by its own.
                    place = 0 if entry.is_symlink() else len(pending)
                    pending.insert(place, (f"{name}/", Path(entry.path).resolve()))
                else:
                    yield name, stamp(entry.stat())
            except OSError as error:
                yield Skipped(root / name, f"it cannot be read ({error.strerror})")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        wanted = [e for e in entries if not is_hidden(e.name) and not _IGNORED.fullmatch(e.name)]
    return sorted(wanted, key=lambda entry: entry.name)


def _stays_inside(link: str, root: Path, inner: list[Path]) -> bool:
    target = Path(os.path.realpath(link))
    return target.is_relative_to(root) and not any(map(target.is_relative_to, inner))
