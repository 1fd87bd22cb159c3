import numpy as np
import pytest
from PIL import Image

import htmrs


def ink_on_nothing(picture, colour):
    layer = Image.new("RGBA", picture.shape[::-1], colour)
    layer.putalpha(Image.fromarray(255 - picture))
    return layer


def turned(picture):
    image = Image.fromarray(np.rot90(picture))
    image.getexif()[0x0112] = 6
    return image


FORMS = {
    "grey.png": Image.fromarray,
    "colour.JPG": lambda picture: Image.fromarray(picture).convert("RGB"),
    "cmyk.jpeg": lambda picture: Image.fromarray(picture).convert("CMYK"),
    "colour.bmp": lambda picture: Image.fromarray(picture).convert("RGB"),
    "palette.png": lambda picture: Image.fromarray(picture).convert("P"),
    "deep.png": lambda picture: Image.fromarray(picture.astype(np.uint16) * 257),
    "deep.tif": lambda picture: Image.fromarray((picture.astype(np.uint16) * 257).astype(">u2")),
    "float.tiff": lambda picture: Image.fromarray(picture / np.float32(255)),
    "transparent.png": lambda picture: ink_on_nothing(picture, "black"),
    "turned.png": turned,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_picture(seen, tmp_path, name):
    image = FORMS[name](seen.X[0])
    image.save(
        tmp_path / name, quality=98, **({"exif": image.getexif()} if name == "turned.png" else {})
    )
    np.testing.assert_allclose(htmrs.read_picture(tmp_path / name).astype(float), seen.X[0], atol=6)


def test_light_ink_on_a_transparent_ground_stays_visible(seen, tmp_path):
    ink_on_nothing(seen.X[0], "white").save(tmp_path / "light.png")
    np.testing.assert_array_equal(htmrs.read_picture(tmp_path / "light.png"), 255 - seen.X[0])


def test_a_folder_is_read_past_its_stray_files(seen, tmp_path):
    for name in (
        "a/1.png",
        "a/deeper/2.TIF",
        "b/3.png",
        "loose.png",
        ".cache/4.png",
        "__MACOSX/a/5.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(seen.X[0]).save(tmp_path / name)
    for name in (".DS_Store", "a/.DS_Store", "a/._1.png", "b/Thumbs.db", "b/notes.txt"):
        (tmp_path / name).write_bytes(b"\0junk")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    found = htmrs.read_picture_folder(tmp_path)
    assert found.labels.tolist() == ["a", "a", "b"]
    assert sorted(file.name for file in found.skipped) == ["loose.png", "notes.txt"]


def test_unreadable_pictures_are_named(seen, tmp_path, monkeypatch):
    Image.fromarray(seen.X[0]).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:200])
    (tmp_path / "empty.jpg").touch()
    for name in ("cut.png", "empty.jpg"):
        with pytest.raises(ValueError, match=name):
            htmrs.read_picture(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10_000)
    with pytest.raises(ValueError, match=r"whole\.png.*exceeds limit"):
        htmrs.read_picture(tmp_path / "whole.png")
