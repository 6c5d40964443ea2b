"""Reading what a report holds for its scripts, without a browser."""

import base64
import itertools
import json
import re
import zlib

import numpy as np


def unpacked(text):
    return json.loads(zlib.decompress(base64.b64decode(text)))


def values_of(series):
    return np.cumsum(np.cumsum(series[1:])) / 10 ** series[0]


class Report:
    def __init__(self, folder):
        self.text = (folder / "report.html").read_text(encoding="utf-8")
        self.index = unpacked(re.search(r'id="data-index">([^<]*)', self.text)[1])
        self.texts = unpacked(re.search(r'id="data-texts">([^<]*)', self.text)[1])
        self.squares = dict(re.findall(r'id="road-(\d+)">([^<]*)', self.text))
        # The scenario, planner and seed of each row.
        self.keys = [
            (scenario["label"], planner["label"], int(self.index["firstSeed"]) + int(offset))
            for scenario, planner in itertools.product(
                self.index["scenarios"], self.index["planners"]
            )
            for offset in values_of(scenario["seeds"])
        ]

    def cases(self):
        """Each one's key, the name of its reason, and its stretch."""
        reasons = [each["name"] for each in self.index["reasons"]]
        return [(self.keys[row], reasons[k], stretch) for row, k, stretch in self.index["cases"]]

    def replays(self):
        """By key and stretch. Each has its squares as `road`."""
        pattern = r'data-row="(\d+)" data-stretch="([^"]*)" data-road="([^"]*)">([^<]*)'
        return {
            (self.keys[int(row)], stretch): unpacked(packed)
            | {"road": [unpacked(self.squares[number]) for number in road.split()]}
            for row, stretch, road, packed in re.findall(pattern, self.text)
        }

    def scene_commands(self):
        return {self.keys[int(row)]: text for row, text in self.index["commands"].items()}
