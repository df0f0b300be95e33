import pytest

from tests.builders import claude, layout_of
from workbench.ui.document import Document

A, B, C, D = (layout_of(claude(text)) for text in "abcd")


@pytest.fixture
def document(qapp):
    return Document(A, "a")


def test_edits_with_one_key_are_one_step(document):
    document.apply("Type", B, merge_key=("text", 1))
    document.apply("Type", C, merge_key=("text", 1))
    document.apply("Type", D, merge_key=("text", 2))
    document.undo_stack.undo()
    assert document.layout is C
    document.undo_stack.undo()
    assert document.layout is A
    assert not document.modified


def test_undo_stops_at_what_was_saved_in_the_middle_of_typing(document):
    document.apply("Type", B, merge_key=1)
    document.mark_saved(B)
    document.apply("Type", C, merge_key=1)
    assert document.modified
    document.undo_stack.undo()
    assert document.layout is B
    assert not document.modified


def test_an_edit_that_changes_nothing_is_no_step(document):
    document.apply("Nothing", A)
    assert not document.undo_stack.canUndo()


def test_closing_the_current_document_chooses_its_neighbour(workspace):
    first, second, third = (workspace.add(A, "same") for _ in range(3))
    assert [each.title for each in workspace.documents] == ["same", "same 2", "same 3"]
    workspace.set_current(second)
    workspace.remove(second)
    assert workspace.current is third
    workspace.remove(third)
    assert workspace.current is first
    workspace.remove(first)
    assert workspace.current is None
