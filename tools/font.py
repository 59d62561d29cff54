"""Add the course's maths font to the browser runtime: `python -m tools.font`, after `lessonkit runtime`."""

import shutil
import tempfile
from pathlib import Path

from fontTools import subset

from lessonkit.runtime import npm

TARGET = Path(__file__).resolve().parent.parent / ".cache/runtime"
PACKAGE = "@fontsource/stix-two-math"
GLYPHS = ",".join(
    [
        "20-7E,A0,A8,AC,AF,B0,B1,B7,D7,F7,131,237,2C6-2DC,300-308,332",  # Latin and accents
        "391-3A9,3B1-3C9,3D1,3D5,3F5",  # Greek
        "2000-200B,2016,2026,2032,2033,203E,2061-2064,20D7",  # spaces, primes and invisible operators
        "2102,210E,2112,2113,2115,211D,2124,1D4A9,1D53C,1D7D9",  # Planck's h, script L and N, blackboard bold
        "2190-2194,21A6,21D0,21D2,21D4",  # arrows
        "2200-2223,2225,2227-222B,2236,223C,2243,2248,2254,2260,2261,2264,2265,226A,226B",  # operators
        "2282,2286,2295,2297,2299,22A4,22A5,22C5,22C6,22EE,22EF,22F1",
        "2308-230B,23DE,23DF,27E8,27E9",  # brackets
        "1D400-1D467,1D6C2-1D71B",  # bold and italic, Latin and Greek
    ]
)


def main() -> None:
    """Cut STIX Two Math down to the symbols of a course, keeping the MATH table that stretches brackets."""
    font = TARGET / "math.woff2"
    if font.exists() and font.stat().st_mtime > Path(__file__).stat().st_mtime:
        return
    with tempfile.TemporaryDirectory() as scratch:
        npm.unpack([PACKAGE], Path(scratch))
        whole = Path(scratch, PACKAGE, "files/stix-two-math-latin-400-normal.woff2")
        options = [f"--unicodes={GLYPHS}", "--layout-features+=ssty,dtls,flac", "--flavor=woff2", "--no-hinting"]
        shutil.copyfile(Path(scratch, PACKAGE, "LICENSE"), TARGET / "math-licence.txt")
        subset.main([str(whole), *options, f"--output-file={font}"])


if __name__ == "__main__":
    main()
