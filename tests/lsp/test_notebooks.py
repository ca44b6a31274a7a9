import json

from lsprotocol import types

from tests.lsp.harness import VIEW

CELLS = {
    "cell:setup": "%matplotlib inline\n!pip install torch\nimport torch",
    "cell:markdown": "Now we *turn* it, as in turned.view(6",
    "cell:turn": "%%time\nturned = torch.zeros(2, 3).t()",
    "cell:flatten": "turned?\nflat = turned.view(6)",
}


async def test_values_flow_across_cells_and_the_fix_lands_in_its_cell(start):
    editor = await start()
    editor.open_notebook("study.ipynb", CELLS)
    [diagnostic] = await editor.diagnostics("cell:flatten")
    assert diagnostic.range == editor.range_of("cell:flatten", "view")
    assert "line 2 of code cell 2" in diagnostic.message
    places = [(step.location.uri, step.location.range.start.line) for step in diagnostic.related_information]
    assert ("cell:turn", 1) in places
    assert [await editor.rules(cell) for cell in CELLS] == [[], [], [], [VIEW]]
    assert "not contiguous" in (await editor.hover("cell:flatten", "turned.view")).contents.value
    assert [len(await editor.hints(cell)) for cell in ("cell:turn", "cell:flatten")] == [1, 0]

    editor.apply((await editor.actions("cell:flatten", "view"))[0])
    assert editor.text("cell:flatten") == "turned?\nflat = turned.reshape(6)"
    assert await editor.rules("cell:flatten") == []


async def test_cells_may_be_edited_added_and_removed(start):
    editor = await start()
    editor.open_notebook("untitled:Untitled-1.ipynb", CELLS)
    await editor.comes_to_show("cell:flatten", VIEW)
    editor.replace("cell:turn", ".t()", "")
    await editor.comes_to_show("cell:flatten")

    added = types.NotebookDocumentCellChangeStructure(
        types.NotebookCellArrayChange(3, 0, [types.NotebookCell(types.NotebookCellKind.Code, "cell:new")]),
        did_open=[editor.item("cell:new", "turned = turned.t()")],
    )
    editor.change_notebook(structure=added)
    await editor.comes_to_show("cell:flatten", VIEW)

    removed = types.NotebookDocumentCellChangeStructure(
        types.NotebookCellArrayChange(4, 1), did_close=[editor.identifier("cell:flatten")]
    )
    del editor.versions["cell:flatten"]
    editor.change_notebook(structure=removed)
    await editor.comes_to_show("cell:flatten")


async def test_a_closed_notebooks_finding_names_its_cell_and_moves_there_when_opened(start):
    cells = [{"cell_type": "markdown" if "markdown" in uri else "code", "source": text} for uri, text in CELLS.items()]
    editor = await start({"study.ipynb": json.dumps({"nbformat": 4, "cells": cells})})
    [diagnostic] = await editor.comes_to_show("study.ipynb", VIEW)
    assert diagnostic.message.startswith("line 2 of cell 4: ")

    editor.open_notebook("study.ipynb", CELLS)
    await editor.comes_to_show("cell:flatten", VIEW)
    await editor.comes_to_show("study.ipynb")

    notebook = types.NotebookDocumentIdentifier(editor.uri("study.ipynb"))
    editor.client.notebook_document_did_close(
        types.DidCloseNotebookDocumentParams(notebook, [editor.identifier(cell) for cell in CELLS])
    )
    await editor.comes_to_show("study.ipynb", VIEW)
    assert not editor.latest("cell:flatten").diagnostics


async def test_trails_cite_cells_and_a_pasted_log_gives_one_warning_whether_open_or_closed(start):
    cells = {
        "cell:log": "Epoch 1: loss 0.3\n" * 30,
        "cell:move": ">>> import torch\n>>> gpu = torch.ones(3).cuda()",
        "cell:mix": "gpu + torch.ones(3)",
    }
    saved = {"cells": [{"cell_type": "code", "source": text} for text in cells.values()]}
    editor = await start({"study.ipynb": json.dumps(saved)})
    _, closed = await editor.comes_to_show("study.ipynb", "not-analysed", "mixed-devices")
    assert closed.related_information[-1].message.startswith("line 1 of cell 3: ")
    assert "on line 2 of cell 2" in closed.related_information[-1].message

    editor.open_notebook("study.ipynb", cells)
    [opened] = await editor.comes_to_show("cell:mix", "mixed-devices")
    assert "on line 2 of code cell 2" in opened.related_information[-1].message
    assert [await editor.rules(cell) for cell in ("cell:log", "cell:move")] == [["not-analysed"], []]
