"""Random damage to the bytes, the XML or the JSON of a good file."""

import copy
import math
import re
from xml.etree import ElementTree

NUMBERS = [0, -0.0, -1, 1, 2, 0.5, 1e-9, 1e-300, 49.9, 1e3, -1e3, 99_999, 1e9, 1e39, 2**31, 2**64]
NUMBERS += [math.inf, math.nan]
WORDS = ["", " ", "x", "1,5", "true", "-", "é", "../a", "0x10", "1" * 5000]
VALUES = [*NUMBERS, *WORDS, "\0", "\ud800", None, True, [], {}, [[]], [0, 0], [1e9, -1e9], {"a": 1}]
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


def odd_text(random, old, others):
    if _NUMBER.fullmatch(old.strip()) and random.random() < 0.3:
        return repr(float(old) * random.choice([-1, 0.1, 0.999, 1.5, 10, 1000]))
    return str(random.choice(random.choice([NUMBERS, NUMBERS, WORDS, others])))


def damaged_bytes(random, data):
    start = random.randrange(len(data))
    end = start + random.choice([1, 8, 200])
    middle = random.choice([b"", data[start:end] * 2, random.randbytes(end - start)])
    return random.choice([data[:start], data[:start] + middle + data[end:]])


def damaged_numbers(random, text):
    found = random.choice([*_NUMBER.finditer(text)])
    return text[: found.start()] + odd_text(random, found[0], ["7"]) + text[found.end() :]


def damaged_xml(random, text):
    root = ElementTree.fromstring(text)
    for _ in range(random.randint(1, 3)):
        # By tag first, or nearly every change would hit a point.
        pairs = [(parent, child) for parent in root.iter() for child in parent] or [(root, root)]
        tag = random.choice(sorted({child.tag for _, child in pairs}))
        alike = [pair for pair in pairs if pair[1].tag == tag]
        parent, element = random.choice(alike)
        kind = random.random()
        if kind < 0.12 and element is not root:
            parent.remove(element)
        elif kind < 0.24:
            random.choice([parent, element]).append(copy.deepcopy(element))
        elif element.attrib:
            key = random.choice(sorted(element.attrib))
            others = [each.get(key, "") for _, each in alike]
            old = element.attrib.pop(key)
            if kind > 0.3:
                is_list = " " in old and _NUMBER.search(old)
                new = damaged_numbers(random, old) if is_list else odd_text(random, old, others)
                element.set(key, new)
        else:
            others = [each.text or "" for _, each in alike]
            element.text = odd_text(random, element.text or "", others)
    return ElementTree.tostring(root, encoding="unicode")


def damaged_json(random, value):
    def places(part):
        for key in part if isinstance(part, dict) else range(min(len(part), 4)):
            yield part, key
            if isinstance(part[key], dict | list):
                yield from places(part[key])

    whole = [copy.deepcopy(value)]
    (part, key), kind = random.choice([*places(whole)]), random.random()
    if kind < 0.1 and part is not whole:
        del part[key]
    elif kind < 0.2 and isinstance(part, list):
        part.append(part[key])
    else:
        part[key] = random.choice(random.choice([NUMBERS, VALUES]))
    return whole[0]
