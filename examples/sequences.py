"""A temporal memory learns two tunes that share their middle, and tells them apart."""

from htmrs.cortical import CategoryEncoder, Classifier, Region

TUNES = ["ABCD", "XBCY"]
NOTES = "ABCDXY"

encoder = CategoryEncoder(NOTES)
region = Region(encoder.size, memory={"cells_per_column": 8, "punishment": 0.05})
namer = Classifier(learning_rate=0.1)

for tune in TUNES * 50:
    region.reset()
    for note in tune:
        region.step(encoder.encode(note))
        namer.learn(region.active_columns, NOTES.index(note))

for tune in TUNES:
    region.reset()
    region.run(encoder.encode_many(tune[:-1]), learn=False)
    print(f"after {tune[:-1]} comes {NOTES[namer.infer(region.predicted_columns).argmax()]}")
