from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types
from markdown_it import MarkdownIt

from tensortrail.lsp.markup import code, one_line, prose
from tests.lsp.harness import FAULTY

ATTENTION = """\
import torch


def split_heads(x: torch.Tensor, heads, unknown):
    B, T, C = x.shape
    turned = x.transpose(1, 2)
    return turned, unknown
"""
MARKUP = st.lists(st.sampled_from([*"`*_[]()<>&!#|~\\$ \n:a", "<b>", "&amp;", "http://", "www."])).map("".join)


async def test_hover_gives_the_shape_in_the_users_names_and_how_the_layout_came_about(start):
    editor = await start()
    editor.open("model.py", ATTENTION)
    hover = await editor.hover("model.py", "turned, unknown")
    assert hover.contents.kind == types.MarkupKind.Markdown
    for expected in ("`turned`", "(B, C, T)", "not contiguous", "line 6"):
        assert expected in hover.contents.value
    assert await editor.hover("model.py", "unknown\n") is None


async def test_hover_is_plain_for_an_editor_without_markdown(start):
    editor = await start(capabilities=types.ClientCapabilities())
    editor.open("model.py", FAULTY)
    hover = await editor.hover("model.py", "turned.view")
    assert hover.contents.kind == types.MarkupKind.PlainText
    assert hover.contents.value.startswith("turned\n") and "(3, 2)" in hover.contents.value


async def test_a_hint_marks_where_a_tensor_turns_strided_until_switched_off(start):
    editor = await start()
    editor.open("model.py", FAULTY)
    [hint] = await editor.hints("model.py")
    assert hint.position == editor.range_of("model.py", ".t()").end

    editor.configure(inlayHints=False, python=0)
    await editor.until(lambda: editor.client.messages)
    assert "`tensortrail.python` must be a path" in editor.client.messages[0].message
    assert await editor.hints("model.py") == []


@settings(derandomize=True, deadline=None)
@given(MARKUP)
def test_the_users_text_never_becomes_markup(text):
    def tokens(markdown):
        return MarkdownIt().enable("strikethrough").parseInline(markdown)[0].children

    def visible(text):
        return text.replace("`", "").replace(" ", "")

    assert {token.type for token in tokens(prose(text))} <= {"text", "code_inline"}
    assert visible("".join(token.content for token in tokens(prose(text)))) == visible(one_line(text))
    assert [(token.type, token.content.strip()) for token in tokens(code(text))] == [("code_inline", one_line(text))]
