"""The background concept: everything that people mean by a word, before any of it is chosen."""

from pydantic import Field

from validlens.spec import Spec, Text

UNNAMED = "The concept"
"""The name of a drafted concept whose text is too long to be one."""


class Meaning(Spec):
    """One understanding of a concept.

    Attributes:
        text: The understanding, in plain words.
        source: Who holds it, or where it is written.
        contested_by: Who disputes it, and on what ground.
    """

    text: Text
    source: Text | None = None
    contested_by: tuple[Text, ...] = ()


class BackgroundConcept(Spec):
    """The broad, often contested, set of meanings that a concept has.

    Attributes:
        name: What people call the concept, such as "Stereotyping".
        meanings: Each meaning, under a short key by which a systematized concept adopts it or sets it aside.
    """

    name: Text
    meanings: dict[Text, Meaning] = Field(min_length=1)
