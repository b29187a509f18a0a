"""The changes that a project is made of. Each has an id, so that sending it twice does no harm."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from chromaseg.studio.marks import Id, Mark

VERSION = 2


class _Operation(BaseModel, frozen=True):
    id: Id


class Header(_Operation, frozen=True):
    """The first line of a marks file. Its id tells the project from others."""

    type: Literal["header"] = "header"
    version: int = VERSION


class AddMark(_Operation, Mark, frozen=True):
    type: Literal["mark"] = "mark"
    photo: Id
    removes: tuple[Id, ...] = ()  # The marks that an eraser takes away whole.


class AcceptMask(_Operation, frozen=True):
    """The page names the revision that it has `seen`, and the server adds that mask."""

    type: Literal["accept"] = "accept"
    photo: Id
    seen: str = Field(default="", max_length=64)
    labels: str = ""  # A PNG in Base64, with 0 for the background and `class_ids` from 1.
    class_ids: tuple[Id, ...] = ()


class SwitchMark(_Operation, frozen=True):
    """Undoes or redoes a mark or an accepted mask."""

    type: Literal["switch"] = "switch"
    mark: Id
    undone: bool


class EditClass(_Operation, frozen=True):
    """Adds a class, or changes the given fields."""

    type: Literal["class"] = "class"
    class_id: Id
    name: str | None = None
    color: str | None = Field(default=None, pattern=r"^#[0-9a-f]{6}$")
    deleted: bool | None = None


class Configure(_Operation, frozen=True):
    """Changes the given settings."""

    type: Literal["settings"] = "settings"
    sensitivity: float | None = Field(default=None, ge=0, le=1)
    min_area: int | None = Field(default=None, ge=0, le=10**9)
    backbone: Literal["", "dinov2"] | None = None


class SetStart(_Operation, frozen=True):
    """Names a built-in target, a color, a target file in the folder, or nothing."""

    type: Literal["start"] = "start"
    name: str = Field(max_length=255)
    content: str = ""  # The file in Base64, so that the masks outlast it.


class SaveTarget(_Operation, frozen=True):
    """Its id is the digest of a target file that the studio wrote, and so may replace."""

    type: Literal["saved"] = "saved"


Edit = AddMark | AcceptMask | SwitchMark | EditClass | Configure | SetStart
Operation = Annotated[Edit | Header | SaveTarget, Field(discriminator="type")]
