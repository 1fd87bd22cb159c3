"""A sequence memory learns two tunes, and recalls one from a few notes hummed badly and fast."""

import htmrs

TUNES = {
    "C C G G A A G F F E E D D C": [1, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2],
    "E E F G G F E D C C D E E D D": [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1.5, 0.5, 2],
}

memory = htmrs.SequenceMemory()
for _ in range(20):
    for notes, beats in TUNES.items():
        memory.learn(notes.split(), durations=beats)

for opening in ("C C G G", "E E F G G"):
    note, probability = next(iter(memory.predict(opening.split()).items()))
    print(f"After {opening} comes {note}, with probability {probability:.2f}.")

hummed = ["G", "F", "Eb", "D", "C"]
found = memory.recall(hummed, durations=[0.5] * 5)
print(f"{' '.join(hummed)} was meant as {' '.join(found.symbols[found.cue])},", end=" ")
print(f"at {found.tempo:.1f} times the tempo. The whole tune at that tempo:")
print(*(f"{note}:{beats:.2g}" for note, beats in zip(found.symbols, found.durations, strict=True)))
