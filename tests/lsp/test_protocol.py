from pygls.lsp.server import LanguageServer

from tensortrail.lsp.protocol import ProtocolWithoutDocuments


def handled_by_pygls(**options):
    return set(LanguageServer("test", "0", **options).protocol.fm.builtin_features)


def test_pygls_handles_all_its_usual_messages_but_those_on_documents():
    assert handled_by_pygls() - handled_by_pygls(protocol_cls=ProtocolWithoutDocuments) == {
        f"{kind}Document/did{event}" for kind in ("text", "notebook") for event in ("Open", "Change", "Close")
    }
