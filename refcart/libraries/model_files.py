"""A model's file: whose it is, and what it holds [readers.files]."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np

from refcart.errors import InputError, RefcartError
from refcart.formats.documents import Dialect, FitDocument
from refcart.formats.ensemble import Ensemble, NotPlainTrees
from refcart.formats.files import read_bytes, refuse_pickle
from refcart.formats.reading import parse_fit_document
from refcart.libraries.dialects import given_dialect, stored_dialect
from refcart.libraries.library import FileFormat, Runtime, release_of
from refcart.libraries.lightgbm import reader as lightgbm
from refcart.libraries.onnx import reader as onnx
from refcart.libraries.onnx.auditing import as_stored, as_tree
from refcart.libraries.xgboost import reader as xgboost

READABLE = "XGBoost's JSON or UBJSON, LightGBM's text or JSON, ONNX, or a tree document."
_FORMATS = (onnx.FORMAT, xgboost.FORMAT, *lightgbm.FORMATS)
_REFUSED_FILES = xgboost.REFUSED_FILES | {
    rb"PK\x03\x04": (
        "is a zip archive, as skops and Spark write. Load the model yourself, and give it to "
        "refcart in Python"
    )
}


def _refuse(data: bytes, name: str) -> Ensemble:
    raise InputError(f"{name} is not a model that refcart reads: {READABLE}")


_NO_LIBRARY = FileFormat("", b"", _refuse)
"""The format of any other file. It may still be a tree document."""


@dataclass(frozen=True)
class ModelFile:
    """The content of a file, which is read only once, since it may be a pipe."""

    data: bytes
    name: str
    format: FileFormat

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "ModelFile":
        data = read_bytes(name := os.fspath(path))
        return cls(data, name, _format_of(data, name))

    @property
    def is_tree_document(self) -> bool:
        is_object = self.data.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
        return self.format is _NO_LIBRARY and is_object

    @cached_property
    def ensemble(self) -> Ensemble:
        with refusing_damage(self.name, self.format.title):
            return self.format.read(self.data, self.name).checked(self.name)

    def load(self, trees: Ensemble | None) -> tuple[Runtime | None, str]:
        """The file as its own library has loaded it; or else None, and any reason worth giving."""
        if self.format.load is None:
            return None, ""
        if not find_spec(package := self.format.package):
            return None, f"{package} is not installed, so it did not run {self.name}."
        try:
            return self.format.load(self.data, trees), ""
        except Exception as error:  # Each library has errors of its own.
            cause = str(error).strip().partition("\n")[0]
            return None, f"{release_of(package)} cannot load {self.name}: {cause}"


def open_for_audit(path: str | os.PathLike[str]) -> FitDocument | ModelFile:
    """The one tree that a tree document or an ONNX file holds, or else the file itself."""
    file = ModelFile.read(path)
    if file.format is _NO_LIBRARY:
        return parse_fit_document(file.data, file.name)
    with suppress(NotPlainTrees):
        if file.format is onnx.FORMAT:
            return as_tree(file.ensemble) or file
    return file


def dialect_for(document: FitDocument, given: Any) -> tuple[Dialect, str]:
    """The dialect to audit a document under, the user's or else its own, and where it is from."""
    if given is not None:
        return as_stored(given_dialect(given), document), str(given)
    if (own := stored_dialect(document.name, document.dialect)) is None:
        return Dialect(), "default"
    assumed = "assumed from the producer, and the file states no settings"
    return own, assumed if document.name == onnx.FORMAT.title else "the document's"


def as_model_file(model: Any) -> ModelFile | None:
    """The file behind a path, bytes or one of ONNX's objects. None for anything else."""
    name = type(model).__name__
    if isinstance(model, ModelFile):
        return model
    if isinstance(model, str | os.PathLike):
        return ModelFile.read(model)
    if isinstance(model, bytes | bytearray):
        if (found := _format_of(bytes(model), "The bytes")) is _NO_LIBRARY:
            raise InputError("The bytes are not a model of XGBoost, LightGBM or ONNX.")
        return ModelFile(bytes(model), f"{found.title} bytes", found)
    if name == "ModelProto":
        return ModelFile(model.SerializeToString(), name, onnx.FORMAT)
    if name == "InferenceSession":
        return ModelFile(model._model_bytes or read_bytes(model._model_path), name, onnx.FORMAT)
    return None


def _format_of(data: bytes, name: str) -> FileFormat:
    found = next((each for each in _FORMATS if re.search(each.signature, data)), _NO_LIBRARY)
    if found is _NO_LIBRARY and not data.lstrip().startswith(b"{"):
        refuse_pickle(data, name)
        for start, advice in _REFUSED_FILES.items():
            if re.match(start, data, re.DOTALL):
                raise InputError(f"{name} {advice}.")
    return found


@contextmanager
def refusing_damage(name: str, title: str) -> Iterator[None]:
    """Turn whatever a reader raises on a damaged model into an error that names the model."""
    try:
        with np.errstate(all="ignore"):
            yield
    except RefcartError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        MemoryError,
    ) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"{name} is not a whole {title} model: {cause}.") from None
