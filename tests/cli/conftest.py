import sys
import warnings
from typing import NamedTuple

import pytest
from map_files import opendrive, road

from lanewise.cli import main

TRACKS = """track_id,timestamp_ms,x,y,length,width
1,0,10,-2,4,2
1,4000,50,-2,4,2
2,0,90,2,4,2
2,4000,50,2,4,2
"""
SIGN = '<signals><signal s="5" t="5" id="1" type="101"/></signals>'


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def lanewise(tmp_path, monkeypatch, capsys, write):
    """Runs the command in this process, in a folder with a few small files."""
    monkeypatch.chdir(tmp_path)
    write(opendrive(road()), "123.xodr")
    write(opendrive(road(extra=SIGN)), "signs.xodr")
    write(opendrive(road(length=4)), "stub.xodr")
    write(TRACKS, "tracks.csv")
    write('format = 1\nfile = "tracks.csv"\nmap = "123.xodr"', "[bold]mine[red].toml")

    def call(line):
        monkeypatch.setattr(sys, "argv", ["lanewise", *line.split()])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as exit:
            warnings.simplefilter("always", UserWarning)
            main()
        return Result(exit.value.code, *capsys.readouterr())

    return call
