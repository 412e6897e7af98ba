"""Small steps that the scripts share."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file

PROJECT = Path(__file__).resolve().parents[2]


def run(*command: str | Path, feed: str = "") -> None:
    subprocess.run(command, input=feed, text=True, check=True)


def output_of(*command: str | Path) -> str:
    """Whatever it prints, even if it fails."""
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def say(step: str) -> None:
    print(f"==> {step}", flush=True)


def edit(path: Path, change: Callable[[str], str]) -> bool:
    """True if that changed the file. Bytes that are not UTF-8 pass through."""
    old = path.read_text(encoding="utf-8", errors="surrogateescape")
    if (new := change(old)) != old:
        replace_file(path, new.encode(errors="surrogateescape"))
    return new != old


def copy_system_files(source: Path, root: Path) -> None:
    """The units in a folder, and the files under its etc/ and usr/."""
    targets = {unit: root / "etc/systemd/system" / unit.name for unit in source.glob("roadpulse-*")}
    files = (*source.glob("etc/**/*"), *source.glob("usr/**/*"))
    targets |= {file: root / file.relative_to(source) for file in files if file.is_file()}
    for file, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        text = file.read_text(encoding="utf-8")  # a copy made on Windows has other line ends and no modes
        replace_file(target, text.encode(), 0o755 if text.startswith("#!") else 0o644)


def run_as_root(main: Callable[[], None]) -> None:
    """Gives one line for a failure, in place of a traceback."""
    os.umask(0o022)
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    try:
        if os.geteuid():
            raise RoadpulseError(f"{sys.argv[0]} needs root. Run it with sudo.")
        main()
    except RoadpulseError as error:
        sys.exit(f"Error: {error}")
    except subprocess.CalledProcessError as error:
        command = shlex.join(map(str, error.cmd))
        sys.exit(f"Error: `{command}` failed. Mend what it says above, and run this again.")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}. Mend that, and run this again.")
