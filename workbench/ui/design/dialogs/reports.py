"""These dialogs report on a layout: its prices on other models, its rules and its fingerprints."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from workbench.cache.estimator import Estimator
from workbench.cache.rulebook import user_rules_path
from workbench.core import figures
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.rules import Provider, Rules
from workbench.dialects.render import render
from workbench.files.settings import Settings
from workbench.layout.convert.pricing import ModelPrice, price_on
from workbench.layout.fingerprints import Fingerprint, fingerprints
from workbench.report.rules import borrowed_rules, rule_sheet, rules_heading
from workbench.report.sentences import words
from workbench.ui.design.pickers import ModelBox, provider_box
from workbench.ui.design.state import DesignState
from workbench.ui.tasks import Job, Runner
from workbench.ui.theme import mono_font
from workbench.ui.widgets.containers import row
from workbench.ui.widgets.controls import Button
from workbench.ui.widgets.dialogs import Dialog
from workbench.ui.widgets.tables import WrappingTable
from workbench.ui.widgets.text import Label

_SETTING = "priced_models"
_USUAL_PROVIDERS = ("anthropic", "openai", "gemini", "deepseek")
_HEADINGS = ("Provider", "Model", "Tokens", "Read", "1,000 calls", "With no cache", "A month", "Notes")
_ABOUT_PRICES = "The same calls on each model. The price of 1,000 calls is for input only. Click a heading to sort."
_ABOUT_FINGERPRINTS = (
    "A fingerprint is a short code for a part of the prompt. Log it: if it differs between two calls, so did that part."
)


class PricesDialog(Dialog):
    def __init__(self, parent: QWidget, state: DesignState) -> None:
        super().__init__(parent, "Price on other models", _ABOUT_PRICES, accept="Close", cancel=None, width=720)
        self._estimator, self._layout, self._settings = state.estimator, state.layout, state.workspace.settings
        model = state.layout.request.model_id
        self._own = [(state.rules.provider, model)] if model else []
        providers = state.estimator.providers
        self._picked = _remembered(self._settings, providers)
        self._runner = Runner(self)
        self.table = WrappingTable("Prices", _HEADINGS, stretch=[7], figures=range(2, 7))
        self.table.make_sortable()
        self.provider, self.model = provider_box(providers), ModelBox()
        self.model.setMinimumWidth(240)
        self.provider.currentIndexChanged.connect(lambda: self.model.offer(providers[self.provider.currentData()]))
        self.model.offer(providers[self.provider.currentData()])
        self.add = Button("Add", self._add)
        self.remove = Button("Remove", self._remove)
        self.table.itemSelectionChanged.connect(self._enable)
        self.body.addWidget(self.table)
        self.body.addLayout(row(self.provider, self.model, self.add, None, self.remove))
        self.add.setDefault(True)
        self.finished.connect(self._runner.cancel)
        self.resize(1040, 520)
        self._price()

    @property
    def models(self) -> list[tuple[str, str]]:
        """Returns the providers and models to price, starting with the layout's own."""
        return list(dict.fromkeys([*self._own, *self._picked]))

    def _add(self) -> None:
        if model := self.model.currentText().strip():
            self._pick([*self._picked, (self.provider.currentData(), model)])

    def _remove(self) -> None:
        unwanted = self.models[self.table.currentRow()]
        self._pick([each for each in self._picked if each != unwanted])

    def _enable(self) -> None:
        self.remove.setEnabled(self.table.currentRow() >= len(self._own))

    def _pick(self, models: list[tuple[str, str]]) -> None:
        self._picked = list(dict.fromkeys(models))
        self._settings.set(_SETTING, [list(each) for each in self._picked])
        self._price()

    def _price(self) -> None:
        self.table.setRowCount(0)
        for position, (provider, model) in enumerate(self.models):
            self.table.set_row(position, [self._estimator.providers[provider].label, model, "…"])
        self._enable()
        work = partial(_price_each, self._estimator, self._layout, self.models)
        self._runner.start(work, lambda _: None, progress=lambda found: self.table.set_row(*found))


def _remembered(settings: Settings, providers: Mapping[str, Provider]) -> list[tuple[str, str]]:
    usual = [[provider, providers[provider].models[0]] for provider in _USUAL_PROVIDERS]
    pairs = [each for each in settings.get(_SETTING, usual) if isinstance(each, list) and len(each) == 2]
    return [(provider, str(model)) for provider, model in pairs if provider in list(providers)]


def _price_each(estimator: Estimator, layout: Layout, models: Sequence[tuple[str, str]], job: Job) -> None:
    for position, (provider, model) in enumerate(models):
        job.check()
        try:
            cells = _cells(next(price_on(estimator, layout, [(provider, model)])))
        except WorkbenchError as error:
            cells = [*[figures.UNKNOWN] * 5, str(error)]
        job.report((position, [estimator.providers[provider].label, model, *cells]))


def _cells(priced: ModelPrice) -> list[str]:
    replayed = priced.replayed
    inspection, cost, usage, calls = priced.inspection, replayed.cost, replayed.usage, replayed.calls
    amounts = (
        (1000 * cost.input / calls, 1000 * cost.without_cache / calls, replayed.per_month)
        if cost
        else (None, None, None)
    )
    notes = [
        *[figures.capitalised(words(rejection.reason)) for rejection in inspection.prompt.rejections],
        *(["This provider does not promise a hit."] if inspection.rules.best_effort else []),
        *map(words, priced.losses),
        *map(words, inspection.doubts),
    ]
    read = "rejected" if inspection.rejected else figures.percent(usage.hit_rate or 0)
    return [figures.estimate(round((usage.input or 0) / calls)), read, *map(figures.money, amounts), " ".join(notes)]


class RulesDialog(Dialog):
    def __init__(self, parent: QWidget, rules: Rules) -> None:
        about = f"{rules_heading(rules)}. {borrowed_rules(rules)}".rstrip()
        super().__init__(parent, "The provider's caching rules", about, accept="Close", cancel=None, width=720)
        self.table = WrappingTable("Rules", ("Rule", "Value", "Source", "Date"), stretch=[1, 2])
        for position, line in enumerate(rule_sheet(rules)):
            self.table.set_row(position, [line.label, line.value, *(line.source or ("", ""))])
        self.body.addWidget(self.table, 1)
        if rules.unknowns:
            self.body.addWidget(Label(" ".join(["Not known for certain:", *rules.unknowns]), tone="written", wrap=True))
        own = f"Your own rules and prices go in {user_rules_path()}"
        self.body.addWidget(Label(own, "small", "muted", wrap=True, selectable=True))
        self.resize(1040, 660)


class FingerprintsDialog(Dialog):
    def __init__(self, estimator: Estimator, parent: QWidget, layout: Layout) -> None:
        super().__init__(parent, "Fingerprints", _ABOUT_FINGERPRINTS, accept="Close", cancel=None)
        self._found: tuple[Fingerprint, ...] = ()
        self.table = WrappingTable("Fingerprints", ("Of", "Fingerprint", "Tokens"), stretch=[0], figures=[2])
        self.body.addWidget(self.table)
        self.add_button(Button("Copy", self._copy))
        Runner(self).start(lambda _: fingerprints(estimator.prepare(render(layout))), self._list)

    def _list(self, found: tuple[Fingerprint, ...]) -> None:
        self._found = found
        if not found:
            self.message.setText("There is nothing to fingerprint: add a tool, a system prompt or a breakpoint.")
        for position, each in enumerate(found):
            self.table.set_row(position, [each.label, each.value, figures.estimate(each.tokens)])
            if cell := self.table.item(position, 1):
                cell.setFont(mono_font())

    def _copy(self) -> None:
        QApplication.clipboard().setText("".join(f"{each.label}: {each.value}\n" for each in self._found))
