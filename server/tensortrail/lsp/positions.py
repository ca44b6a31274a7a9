"""Columns in code points, as the engine counts them, and in the units of the editor."""

from bisect import bisect_left
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec


class Encoding:
    def __init__(self, kind: str) -> None:
        self._length = PositionCodec(kind).client_num_units

    @classmethod
    def of_client(cls, params: types.InitializeParams, negotiated: str | None) -> "Encoding":
        general = params.capabilities.general
        if params.client_info and params.client_info.name == "emacs" and not (general and general.position_encodings):
            # lsp-mode 8 counts code points without saying so; UTF-16 edits would garble a line that has an emoji.
            return cls(types.PositionEncodingKind.Utf32)
        return cls(negotiated or types.PositionEncodingKind.Utf16)

    def units(self, line: str, code_points: int) -> int:
        return min(code_points, len(line)) if line.isascii() else self._length(line[:code_points])

    def code_points(self, line: str, units: int) -> int:
        """Past the end of the line means its end, as the protocol says."""
        if not line.isascii():
            units = bisect_left(list(accumulate(map(self._length, line), initial=0)), units)
        return min(units, len(line))
