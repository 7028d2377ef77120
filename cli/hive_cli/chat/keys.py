"""The interactive chat's keys, on top of prompt_toolkit's Emacs editing."""

from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.key_binding import (
    ConditionalKeyBindings,
    KeyBindings,
    KeyBindingsBase,
    KeyPressEvent,
    merge_key_bindings,
)

from hive_cli.chat import slash
from hive_cli.chat.completion import completions
from hive_cli.chat.session import Session


def key_bindings(session: Session) -> KeyBindingsBase:
    typing = merge_key_bindings([_composing(session), _controlling(session), _choosing(session)])
    return merge_key_bindings([ConditionalKeyBindings(typing, ~is_searching), _focus(session)])


def _composing(session: Session) -> KeyBindings:
    keys, draft = KeyBindings(), session.draft

    def take() -> str:
        text = draft.text
        draft.reset(append_to_history=True)
        return text.strip("\n").rstrip()

    def complete() -> bool:
        """Take the marked completion, or finish a command's name."""
        if (state := draft.complete_state) and state.current_completion:
            draft.apply_completion(state.current_completion)
            return True
        found = completions(session, draft.text) if " " not in draft.text else []
        if found and all(each.text.rstrip() != draft.text.lower() for each in found):
            draft.cursor_position = len(draft.text)
            draft.apply_completion(found[0])
            return True
        return False

    @keys.add("enter")
    def submit(event: KeyPressEvent) -> None:
        choices = session.choices
        if draft.document.text_before_cursor.endswith("\\"):
            draft.delete_before_cursor()
            draft.newline(copy_margin=False)
        elif choices and choices.typing:
            if draft.text.strip():
                session.answer(choices.typed(take()))
        elif not complete() and (draft.text.strip() or session.files):
            slash.submit(session, take())

    @keys.add("tab")
    def accept(event: KeyPressEvent) -> None:
        # The menu fills in the background, so it may be behind a quick typist.
        marked = draft.complete_state and draft.complete_state.current_completion
        found = [marked] if marked else completions(session, draft.document.text_before_cursor)
        if found:
            draft.apply_completion(found[0])

    @keys.add("/", filter=Condition(lambda: not draft.text))
    def begin_command(event: KeyPressEvent) -> None:
        draft.insert_text("/")
        session.learn_commands()

    @keys.add("c-s")
    def steer(event: KeyPressEvent) -> None:
        if draft.text.strip() or session.files:
            session.send(take(), steer=True)

    @keys.add("c-j")
    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        draft.newline(copy_margin=False)

    @keys.add("c-g")
    def edit(event: KeyPressEvent) -> None:
        draft.tempfile_suffix = ".md"
        draft.open_in_editor()

    return keys


def _controlling(session: Session) -> KeyBindings:
    keys, draft = KeyBindings(), session.draft

    @keys.add("c-c")
    @keys.add("<sigint>")
    def interrupt(event: KeyPressEvent) -> None:
        if session.choices and session.choices.typing:
            session.choices.typing = None
        elif session.busy and session.connected:
            session.stop(session.timeline.running_id)
        elif draft.text or session.files:
            draft.reset(append_to_history=True)
            session.files = []
        elif event.is_repeat:
            session.leaving = True
        else:
            session.tell("Nothing is running. Ctrl-C again, or Ctrl-D, leaves.")

    @keys.add("c-d", filter=Condition(lambda: not draft.text))
    def leave(event: KeyPressEvent) -> None:
        session.leaving = True

    @keys.add("c-o")
    def activity(event: KeyPressEvent) -> None:
        slash.submit(session, "/activity")

    @keys.add("c-z")
    def suspend(event: KeyPressEvent) -> None:
        event.app.suspend_to_background()

    return keys


def _choosing(session: Session) -> KeyBindings:
    """Only ↓ in an empty box enters the list, and typing leaves it, so no text can answer."""
    keys, draft = KeyBindings(), session.draft

    @Condition
    def offered() -> bool:
        return bool(session.choices and not session.choices.typing and not draft.text)

    @Condition
    def inside() -> bool:
        return bool(session.choices and session.choices.cursor is not None)

    @Condition
    def ticking() -> bool:
        return bool(session.choices and session.choices.on_a_tick_box)

    @keys.add("down", filter=offered | inside)
    @keys.add("up", filter=inside)
    def move(event: KeyPressEvent) -> None:
        assert session.choices is not None
        session.choices.move(1 if event.key_sequence[0].key == "down" else -1)

    @keys.add("enter", filter=inside)
    @keys.add(" ", filter=ticking)
    def choose(event: KeyPressEvent) -> None:
        assert session.choices is not None
        session.answer(session.choices.choose())

    def typed(_: object) -> None:
        if session.choices and draft.text:
            session.choices.cursor = None

    draft.on_text_changed += typed
    return keys


def _focus(session: Session) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("escape", "[", "I")
    @keys.add("escape", "[", "O")
    def report(event: KeyPressEvent) -> None:
        session.focus(event.data == "I")

    return keys
