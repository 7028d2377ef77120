"""The interactive chat's screen: a few live rows under the terminal's own scrollback."""

import asyncio
import os
import signal
import sys
from functools import cache

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Size
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    CompletionsMenu,
    Dimension,
    HSplit,
    Layout,
    UIContent,
    UIControl,
    VerticalAlign,
    Window,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style as Styles
from prompt_toolkit.widgets import SearchToolbar
from rich.style import Style
from rich.text import Text

from hive_cli.chat import panels
from hive_cli.chat.completion import SlashCompleter
from hive_cli.chat.keys import key_bindings
from hive_cli.chat.rows import pieces, printed
from hive_cli.chat.session import Session

_REPORT_FOCUS, _IGNORE_FOCUS = "\x1b[?1004h", "\x1b[?1004l"
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
_TICK_SECONDS = 0.1
_STYLES = Styles.from_dict(
    {
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "noreverse bg:default fg:ansicyan bold",
        "completion-menu.meta.completion": "bg:default fg:default dim",
        "completion-menu.meta.completion.current": "bg:default fg:ansicyan nodim",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:default",
    }
)


class _Frames(Vt100_Output):
    """Writes a frame in one piece, so nothing flickers and no paste meets a half-set terminal."""

    in_frame = _reporting = False

    def flush(self) -> None:
        if not self.in_frame:
            super().flush()

    # Focus reports are wanted exactly while the chat has the terminal, as bracketed paste is. But
    # a terminal may report on each switch, so a frame that only prints leaves them alone.
    def disable_bracketed_paste(self) -> None:
        if not self.in_frame:
            self._reporting = False
            self.write_raw(_IGNORE_FOCUS)
            super().disable_bracketed_paste()

    def enable_bracketed_paste(self) -> None:
        if not self._reporting:
            self._reporting = True
            self.write_raw(_REPORT_FOCUS)
            super().enable_bracketed_paste()


class _Rows(UIControl):
    def __init__(self) -> None:
        self.rows: list[Text] = []

    def preferred_height(self, *_: object, **__: object) -> int:
        return len(self.rows)

    def create_content(self, width: int, height: int) -> UIContent:
        return UIContent(lambda place: _fragments(self.rows[place]), len(self.rows))


class Screen:
    def __init__(self, session: Session, coloured: bool) -> None:
        self._session = session
        self._coloured = coloured
        self._printed = False
        self._above, self._below = _Rows(), _Rows()
        self._output = _Frames(sys.stdout, _size, os.environ.get("TERM"), enable_cpr=False)
        session.draft.completer = SlashCompleter(session)
        self._app: Application[None] = Application(
            self._layout(),
            style=_STYLES,
            include_default_pygments_style=False,
            key_bindings=key_bindings(session),
            color_depth=ColorDepth.DEPTH_4_BIT if coloured else ColorDepth.DEPTH_1_BIT,
            erase_when_done=True,
            max_render_postpone_time=None,
            before_render=self._begin_frame,
            after_render=self._end_frame,
            output=self._output,
        )
        session.wake = self._app.invalidate

    def run(self) -> None:
        self._app.run(self._start, set_exception_handler=False)

    def _start(self) -> None:
        self._app.create_background_task(self._tick())
        for each in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(each, self._leave)

    def _leave(self) -> None:
        if not self._app.is_done:
            self._app.exit()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self._session.busy and self._session.connected and not self._session.choices:
                self._app.invalidate()

    def _layout(self) -> Layout:
        search = SearchToolbar(ignore_case=True)
        box = Window(
            BufferControl(self._session.draft, search_buffer_control=search.control),
            height=lambda: Dimension(min=1, max=max(_size().rows // 3, 1)),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=self._prefix,
        )
        parts: list[AnyContainer] = [
            Window(self._above, dont_extend_height=True),
            box,
            search,
            Window(self._below, height=2),
            CompletionsMenu(max_height=8),
        ]
        return Layout(HSplit(parts, align=VerticalAlign.TOP), box)

    def _prefix(self, line: int, wrap: int) -> StyleAndTextTuples:
        choices = self._session.choices
        mark = {"other": "Other: ", "explain": "Why: "}.get(str(choices and choices.typing), "> ")
        return [("bold fg:ansicyan", " " * len(mark) if line or wrap else mark)]

    def _begin_frame(self, app: Application[None]) -> None:
        session, size = self._session, _size()
        if app.is_done:
            return
        # The last column stays free: writing there makes some terminals wrap.
        session.look.width = size.columns - 1
        self._output.in_frame = True
        if rows := session.catch_up():
            self._output.write_raw(_BEGIN_FRAME)
            app.renderer.erase()
            self._output.write_raw(printed(rows, self._coloured).replace("\n", "\r\n"))
        self._printed = bool(rows)
        self._above.rows, self._below.rows = panels.above(session, size.rows), panels.below(session)

    def _end_frame(self, app: Application[None]) -> None:
        if self._output.in_frame and self._printed:
            self._output.write_raw(_END_FRAME)
        self._output.in_frame = False
        self._output.flush()
        if self._session.leaving and not app.is_done:
            app.exit()


def _size() -> Size:
    columns, rows = os.get_terminal_size(1)
    return Size(rows or 24, columns or 80)


def _fragments(row: Text) -> StyleAndTextTuples:
    return [(_translated(style), text) for text, style in pieces(row)]


@cache
def _translated(style: Style) -> str:
    return to_formatted_text(ANSI(style.render("x")))[0][0]
