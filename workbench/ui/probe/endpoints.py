"""These dialogs manage endpoints and their keys."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from workbench.core.endpoint import Auth, Endpoint
from workbench.core.errors import WorkbenchError
from workbench.probe.endpoints import (
    EndpointDefinition,
    endpoints,
    keys,
    presets,
    remove_endpoint,
    save_endpoint,
    saved_definitions,
)
from workbench.ui.tasks import Job, Runner
from workbench.ui.widgets.containers import CardFrame, FieldForm, row
from workbench.ui.widgets.controls import Button, ComboBox, LineEdit
from workbench.ui.widgets.dialogs import Dialog, confirm, show_error, show_message
from workbench.ui.widgets.tables import Table
from workbench.ui.widgets.text import Label

_Listed = list[tuple[Endpoint, EndpointDefinition | None, keys.KeyStatus]]


def read_endpoints(parent: QWidget | None) -> list[Endpoint]:
    """Returns every endpoint, or tells the user why they cannot be read and returns none."""
    try:
        return list(endpoints().values())
    except WorkbenchError as error:
        show_error(parent, "The endpoints cannot be read", error)
        return []


def enter_key(parent: QWidget, endpoint: Endpoint, done: Callable[[], object]) -> None:
    """Asks for a key, and calls `done` once it is stored. The keyring may first ask for a password."""
    try:
        keys.check_takes_key(endpoint)
    except WorkbenchError as error:
        show_error(parent, "This endpoint cannot have a key yet", error)
        return
    text = f"It is kept in the system keyring, and sent only to {endpoint.host}."
    dialog = Dialog(parent, f"Key for {endpoint.label}", text, "Keep key")
    field = LineEdit("Key", placeholder="An access token" if endpoint.auth is Auth.GOOGLE_CLOUD else "Paste the key")
    field.setEchoMode(QLineEdit.EchoMode.Password)
    dialog.body.addWidget(field)
    field.setFocus()
    if not dialog.ask():
        return
    secret = field.text()
    field.setText("")

    def failed(error: WorkbenchError) -> None:
        if isinstance(error, keys.NoKeyring):
            done()
            sentence = f"It was not stored, because {error}. It works until the app closes."
            show_message(parent, "The key is held in memory", sentence)
        else:
            show_error(parent, "The key was not kept", error)

    Runner(parent).start(lambda _: keys.store_key(endpoint, secret), lambda _: done(), failed)


class EndpointsDialog(Dialog):
    def __init__(self, parent: QWidget | None) -> None:
        text = "A key is kept in the system keyring, and goes only to the endpoint that it was given for."
        super().__init__(parent, "Endpoints and keys", text, accept="Close", cancel=None, width=760)
        self._listed: _Listed = []
        self._listing, self._working = Runner(self), Runner(self)
        self.table = Table("Endpoints", ("Name", "Base URL", "Key"), stretch=[1], row_height=28)
        self.table.itemSelectionChanged.connect(self._enable)
        self.key_button = Button("Enter key…", lambda: enter_key(self, self._chosen[0], self._refresh))
        self.forget_button = Button("Forget key", self._forget)
        self.add_endpoint_button = Button("Add…", lambda: self._edit(None))
        self.edit_button = Button("Edit…", lambda: self._edit(self._chosen[1]))
        self.remove_button = Button("Remove…", self._remove)
        own = (self.add_endpoint_button, self.edit_button, self.remove_button)
        self.body.addWidget(CardFrame(self.table), 1)
        self.body.addLayout(row(self.key_button, self.forget_button, None, *own, spacing=6))
        self.resize(820, 640)
        self._enable()
        self._refresh()

    @property
    def _chosen(self) -> tuple[Endpoint, EndpointDefinition | None, keys.KeyStatus]:
        return self._listed[self.table.currentRow()]

    def _refresh(self, select: str | None = None) -> None:
        wanted = select or (self._chosen[0].name if self.table.selectedItems() else None)
        self._listing.start(_list_endpoints, lambda listed: self._show(listed, wanted))

    def _show(self, listed: _Listed, wanted: str | None) -> None:
        self.table.clearSelection()
        self._listed = listed
        self.table.setRowCount(len(listed))
        for position, (endpoint, _, key) in enumerate(listed):
            address = endpoint.missing or endpoint.base_url
            self.table.set_row(position, (endpoint.label, address, key.words or "none"))
        self.table.selectRow(next((place for place, each in enumerate(listed) if each[0].name == wanted), 0))

    def _enable(self) -> None:
        chosen = self._chosen if self.table.selectedItems() else None
        self.key_button.setEnabled(bool(chosen and not chosen[0].missing))
        self.forget_button.setEnabled(bool(chosen and chosen[2].stored))
        for button in (self.edit_button, self.remove_button):
            button.setEnabled(bool(chosen and chosen[1]))

    def _forget(self) -> None:
        endpoint = self._chosen[0]
        self._working.start(lambda _: keys.forget_key(endpoint), lambda _: self._refresh())

    def _edit(self, entry: EndpointDefinition | None) -> None:
        dialog = EditEndpointDialog(self, entry)
        if dialog.ask():
            self._refresh(dialog.entry.name)

    def _remove(self) -> None:
        name = self._chosen[0].name
        if confirm(self, f"Remove {name}?", "Its key is deleted from the keyring too.", "Remove"):
            self._working.start(lambda _: remove_endpoint(name), lambda _: self._refresh())


class EditEndpointDialog(Dialog):
    def __init__(self, parent: QWidget, entry: EndpointDefinition | None) -> None:
        super().__init__(parent, "Edit endpoint" if entry else "Add an endpoint", accept="Save", width=540)
        self._is_new, entry = entry is None, entry or EndpointDefinition("")
        self.name = LineEdit("Name", entry.name, "my-gateway")
        self.name.setEnabled(self._is_new)
        kinds = [("Any other server", ""), *[(preset.label, name) for name, preset in presets().items()]]
        self.like = ComboBox("Kind", kinds)
        self.like.setCurrentIndex(self.like.findData(entry.like))
        self.base_url = LineEdit("Base URL", entry.base_url)
        self.key_env = LineEdit("Key variable", entry.key_env, "Optional, such as MY_API_KEY")
        self.region, self.project = LineEdit("Region", entry.region), LineEdit("Project", entry.project)
        self.plain_http = QCheckBox("Let the key travel over plain http to another machine")
        self.plain_http.setChecked(entry.allow_plain_http)
        self.problem = Label(tone="danger", wrap=True)
        self._form = FieldForm()
        self._form.add(self.name, self.like, self.base_url, self.key_env, self.region, self.project)
        self._form.addRow("", self.plain_http)
        self.body.addLayout(self._form)
        self.body.addWidget(self.problem)
        self.like.currentIndexChanged.connect(self._show_fields)
        self._show_fields()

    @property
    def entry(self) -> EndpointDefinition:
        fields = (self.base_url, self.key_env, self.region, self.project)
        url, key_env, region, project = ("" if field.isHidden() else field.text().strip() for field in fields)
        name, like = self.name.text().strip(), self.like.currentData()
        return EndpointDefinition(name, like, url, key_env, region, project, self.plain_http.isChecked())

    def accept(self) -> None:
        """Saves the endpoint. If that fails, the dialog stays open and gives the reason."""
        try:
            save_endpoint(self.entry, replacing=not self._is_new)
        except WorkbenchError as error:
            self.problem.setText(f"Not saved: {error}.")
        else:
            super().accept()

    def _show_fields(self) -> None:
        preset = presets().get(self.like.currentData())
        auth = preset.auth if preset else Auth.BEARER
        self._form.setRowVisible(self.region, auth in (Auth.AWS, Auth.GOOGLE_CLOUD))
        self._form.setRowVisible(self.project, auth is Auth.GOOGLE_CLOUD)
        usual = "https://NAME.openai.azure.com" if auth is Auth.AZURE else "The usual one, unless given"
        self.base_url.setPlaceholderText(usual if preset else "The one that you give your SDK")


def _list_endpoints(_: Job) -> _Listed:
    own = {entry.name: entry for entry in saved_definitions()}
    real = [endpoint for endpoint in endpoints().values() if not endpoint.simulated]
    return [(endpoint, own.get(endpoint.name), keys.key_status(endpoint)) for endpoint in real]
