"""The page: a bar of views, of which one shows at a time."""

from pathlib import Path
from typing import Any

from nicegui import app, events, ui

from skerry.web.groups.view import GroupsView
from skerry.web.islands.view import IslandsView
from skerry.web.maps.view import MapsView
from skerry.web.reserves.view import ReservesView
from skerry.web.stencil.view import StencilView
from skerry.web.view import View
from skerry.web.workers import Workers

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">'
    '<path d="M3 8h10" stroke="#d55e00" stroke-width="2"/>'
    '<path d="M0 4h5v8H0zM11 2h5v9h-5z" fill="#007a59"/></svg>'
)

_VIEWS: dict[str, type[View[Any, Any]]] = {
    view.title: view for view in (IslandsView, GroupsView, StencilView, MapsView, ReservesView)
}


async def build_page(workers: Workers) -> None:
    ui.colors(primary="#0b6380")
    ui.add_css(Path(__file__).with_name("style.css").read_text("utf-8"))
    ui.add_body_html(f"<script>{Path(__file__).with_name('page.js').read_text('utf-8')}</script>")
    with ui.header():
        ui.label("Skerry").classes("brand")
        tabs = ui.tabs().props("no-caps inline-label")
    await ui.context.client.connected(timeout=None)
    kept = app.storage.tab  # It outlasts a reload, and is this tab's own.
    shown: dict[str, View[Any, Any]] = {}
    main = ui.element("div").classes("views")

    def show(title: str) -> None:
        kept["view"] = title
        if title not in shown:
            with main:
                shown[title] = _VIEWS[title](workers, kept)
        for name, view in shown.items():
            view.root.set_visibility(name == title)

    def on_key(event: events.KeyEventArguments) -> None:
        has_modifier = event.modifiers.ctrl or event.modifiers.meta
        if event.action.keydown and has_modifier and event.key.name.lower() in ("z", "y"):
            view = shown[kept["view"]]
            if event.modifiers.shift or event.key.name == "y":
                view.redo()
            else:
                view.undo()

    def stop_jobs() -> None:
        for view in shown.values():
            view.stop()

    with tabs:
        for title, view in _VIEWS.items():
            ui.tab(title, icon=view.icon)
    tabs.on_value_change(lambda event: show(str(event.value)))
    tabs.set_value(kept.get("view", IslandsView.title))
    ui.keyboard(on_key, repeating=False, ignore=["input", "textarea"])
    ui.context.client.on_delete(stop_jobs)
