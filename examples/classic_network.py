"""The classic HTM network: 32x32 pictures, 4x4 patches, and 64, 16 and 1 nodes.

It learns line drawings in the top left corner, and then recognises them anywhere. No retina
centres the drawing: temporal groups say what a node sees, wherever it falls in the field.
"""

import numpy as np
from PIL import Image, ImageDraw

import htmrs

# Strokes through the corners of a square, 14 pixels a side.
DRAWINGS = {
    "box": [[(0, 0), (14, 0), (14, 14), (0, 14), (0, 0)]],
    "cross": [[(0, 0), (14, 14)], [(14, 0), (0, 14)]],
    "plus": [[(7, 0), (7, 14)], [(0, 7), (14, 7)]],
    "triangle": [[(0, 14), (7, 0), (14, 14), (0, 14)]],
    "ladder": [[(2, 0), (2, 14)], [(12, 0), (12, 14)], [(2, 4), (12, 4)], [(2, 10), (12, 10)]],
    "zed": [[(0, 0), (14, 0), (0, 14), (14, 14)]],
    "ell": [[(0, 0), (0, 14), (14, 14)]],
    "tee": [[(0, 0), (14, 0)], [(7, 0), (7, 14)]],
}


def pictures_at(positions):
    pictures, labels = [], []
    for left, top in positions:
        for name, strokes in DRAWINGS.items():
            canvas = Image.new("L", (32, 32), 255)
            for stroke in strokes:
                ImageDraw.Draw(canvas).line([(left + x, top + y) for x, y in stroke], fill=0)
            pictures.append(np.asarray(canvas))
            labels.append(name)
    return np.stack(pictures), np.array(labels)


def classic_network(**changes):
    levels = [
        htmrs.Level(field=(4, 4), groups=8),  # 64 nodes
        htmrs.Level(field=(2, 2), pool=4),  # 16 nodes, whose beliefs all reach the 1 top node
    ]
    sweeps = [htmrs.Sweep(shift=shift, frames=5) for shift in [(0, 2), (2, 0), (2, 2), (2, -2)]]
    return htmrs.Network(**{"levels": levels, "sweeps": sweeps, "centred": False} | changes)


def accuracy_at_new_positions(network):
    network.fit(*pictures_at([(2, 2), (5, 2), (2, 5), (5, 5)]))
    # The sweeps moved the drawings two pixels at most, so all these positions are new.
    places = [(left, top) for left in range(1, 17) for top in range(1, 17) if max(left, top) > 7]
    pictures, labels = pictures_at(places)
    return np.mean(network.predict(pictures) == labels)


if __name__ == "__main__":
    print(f"At positions never seen: {accuracy_at_new_positions(classic_network()):.1%}")
    print(
        f"With random groups: {accuracy_at_new_positions(classic_network(random_groups=True)):.1%}"
    )
    print(f"With no levels: {accuracy_at_new_positions(classic_network(levels=[])):.1%}")
