"""Hover and inlay hints."""

from lsprotocol import types

from tensortrail.findings import Span
from tensortrail.lsp.foreground import Foreground
from tensortrail.lsp.markup import code, one_line, prose
from tensortrail.lsp.session import Session


class Insight:
    def __init__(self, session: Session, foreground: Foreground) -> None:
        self._session = session
        self._foreground = foreground

    async def hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (file := self._session.store.holding(params.text_document.uri)):
            return None
        at = file.span_of(params.text_document.uri, types.Range(params.position, params.position))
        tensor = await self._foreground.ask(
            file, lambda workspace, cancelled: workspace.hover(at.path, at.line, at.column, cancelled)
        )
        if not tensor:
            return None
        steps = [f"{self._name_place(step.span, at)}: {step.message}" for step in tensor.trail]
        facts = [f"{name}: {value}" for name, value in tensor.facts]
        if self._session.editor.renders_markdown:
            kind, name, written = types.MarkupKind.Markdown, code(tensor.name), prose
        else:
            kind, name, written = types.MarkupKind.PlainText, one_line(tensor.name), one_line
        blocks = (
            name,
            "\n".join(f"- {written(fact)}" for fact in facts),
            "\n".join(f"{number}. {written(step)}" for number, step in enumerate(steps, 1)),
        )
        return types.Hover(types.MarkupContent(kind, "\n\n".join(filter(None, blocks))), file.locate(tensor.span).range)

    async def hints(self, params: types.InlayHintParams) -> list[types.InlayHint]:
        file = self._session.store.holding(params.text_document.uri)
        if not file or not self._session.projects.options(file.path).inlay_hints:
            return []
        hints = (
            await self._foreground.ask(file, lambda workspace, cancelled: workspace.hints(file.path, cancelled)) or []
        )
        placed = ((file.locate(hint.span), hint) for hint in hints)
        return [
            types.InlayHint(at.range.end, one_line(hint.label), tooltip=hint.tooltip, padding_left=True)
            for at, hint in placed
            if at.uri == params.text_document.uri and params.range.start <= at.range.end <= params.range.end
        ]

    def _name_place(self, span: Span, hovered: Span) -> str:
        line = self._session.store.file(span.path).name_line(span.line)
        return line if span.path == hovered.path else f"{line} of {span.path.name}"
