"""Where the files are that each format version wrote, and that every later release must open."""

from pathlib import Path

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")  # of agent files and demonstrations
