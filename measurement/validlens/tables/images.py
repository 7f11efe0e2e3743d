"""An item's images, which are local files or data URLs. None is ever fetched."""

import base64
import hashlib
import io
from pathlib import Path
from typing import NamedTuple

from validlens.errors import InputError

MOST_BYTES = 5_000_000
MOST_PIXELS_A_SIDE = 8_000
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class Image(NamedTuple):
    """One image of an item. Its bytes are read when they are needed.

    Attributes:
        name: Its file as the items name it, or its data URL.
        folder: Where that name starts from.
        digest: The SHA-256 of its bytes when the items were read.
        media_type: Such as `image/png`.
    """

    name: str
    folder: str
    digest: str
    media_type: str

    def read(self) -> bytes:
        """Return the image's bytes.

        Raises:
            InputError: The file has gone or changed since the items were read.
        """
        data = _bytes(self.name, self.folder)
        if hashlib.sha256(data).hexdigest() != self.digest:
            raise InputError(
                f"{_called(self.name, self.folder)} has changed since the items were read. Put the earlier file back, "
                "or run the study again."
            )
        return data

    def base64(self) -> str:
        """Return the image's bytes in Base64."""
        return base64.b64encode(self.read()).decode()

    def data_url(self) -> str:
        """Return a URL that holds the image."""
        return f"data:{self.media_type};base64,{self.base64()}"


def checked_image(name: str, folder: str) -> Image:
    """Return an image that is there, whole and within the limits, or raise an `InputError` that names it."""
    import PIL.Image
    import PIL.ImageFile

    data, called = _bytes(name, folder), _called(name, folder)
    too_large = f"{called} is over {MOST_PIXELS_A_SIDE:,} pixels wide or high. Scale it down."
    # Importing WeasyPrint has Pillow pass over a file that is cut off, for the whole process.
    was_lenient, PIL.ImageFile.LOAD_TRUNCATED_IMAGES = PIL.ImageFile.LOAD_TRUNCATED_IMAGES, False
    try:
        with PIL.Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            fits = max(picture.size) <= MOST_PIXELS_A_SIDE
            if fits:
                picture.load()
            kind = "jpeg" if picture.format == "MPO" else str(picture.format).lower()  # Cameras' JPEG files are MPO.
    except PIL.Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"{called} is damaged, or is no PNG, JPEG, GIF or WebP file. Save it again.") from error
    finally:
        PIL.ImageFile.LOAD_TRUNCATED_IMAGES = was_lenient
    if not fits:
        raise InputError(too_large)
    return Image(name, folder, hashlib.sha256(data).hexdigest(), f"image/{kind}")


def is_embedded(name: str) -> bool:
    """Return whether an image's name is a data URL, and not a file's."""
    return name.startswith("data:")


def image_key(name: str) -> str:
    """Return a name that is short even for an embedded image."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest() if is_embedded(name) else name


def _called(name: str, folder: str) -> str:
    return "An embedded image" if is_embedded(name) else f"The image {name!r} (in {folder})"


def _bytes(name: str, folder: str) -> bytes:
    called = _called(name, folder)
    if "://" in name:
        raise InputError(f"The image {name!r} is an address, and none is fetched. Download it, and name the file.")
    try:
        if is_embedded(name):
            data = base64.b64decode(name.partition(",")[2])
        elif (path := Path(folder) / name).is_file():
            with path.open("rb") as file:
                data = file.read(MOST_BYTES + 1)
        else:
            raise FileNotFoundError(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{called} is missing, or cannot be read. Put it there, or correct its name.") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"{called} is over {MOST_BYTES // 1_000_000} MB. Scale it down, or save it as a JPEG file.")
    return data
