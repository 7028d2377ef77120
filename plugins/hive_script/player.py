import re
import secrets
from pathlib import Path
from string import Template

import trio

from hive.plugin import (
    Delta,
    Dialogue,
    Ended,
    Failure,
    Option,
    Prompt,
    Question,
    Said,
    ToolCalled,
    ToolFinished,
    TurnProvider,
)
from hive_script.scenario import Scenario, Step, load_scenario

# Linux refuses to start a program with a variable of 128 KB.
_LONGEST_VARIABLE = 30_000


class Script(TurnProvider):
    """Its model is the path of a scenario. Without one, it echoes the prompt."""

    name = "Script"
    runs_model = False

    async def turn(self, dialogue: Dialogue, prompt: Prompt) -> Ended:
        launch = dialogue.launch
        scenario = load_scenario(Path(launch.cwd, launch.model)) if launch.model else Scenario()
        steps, groups = scenario.steps_for(prompt.text)
        values = {"prompt": prompt.text, **groups}
        for step in steps:
            await _play(dialogue, step, values)
        return Ended()


async def _play(dialogue: Dialogue, step: Step, values: dict[str, str]) -> None:
    def filled(text: str) -> str:
        return Template(text).safe_substitute(values)

    if step.run is not None:
        values["output"] = await _run(dialogue, step.run, step.approve, values)
    elif step.ask is not None:
        values["answer"] = await _ask(dialogue, filled(step.ask), step)
    elif step.sleep is not None:
        await trio.sleep(step.sleep)
    elif step.fail is not None:
        raise Failure(filled(step.fail))
    else:
        text, thinking = filled(step.say or step.think or ""), step.think is not None
        for piece in re.findall(r"\s*\S+|\s+", text) if step.pace else [text]:
            await dialogue.emit(Delta(piece, thinking))
            await trio.sleep(step.pace)
        await dialogue.emit(Said(text, thinking))


async def _run(dialogue: Dialogue, command: str, approve: bool, values: dict[str, str]) -> str:
    call, given = secrets.token_hex(6), {"command": command}
    await dialogue.emit(ToolCalled(call, "run", given))
    if approve and not (answer := await dialogue.ask("run", given)).allowed:
        await dialogue.emit(ToolFinished(call, denial := answer.message or "Denied.", failed=True))
        return denial
    # Values reach the shell as variables, so that a prompt's text is never run.
    variables = {name: text[:_LONGEST_VARIABLE].replace("\0", "") for name, text in values.items()}
    finished = await dialogue.launch.run(["/bin/sh", "-c", command], variables)
    await dialogue.emit(ToolFinished(call, finished.output, failed=finished.code != 0))
    if finished.code:
        raise Failure(f"A step exited with code {finished.code}: {finished.output.strip()[-500:]}")
    return finished.output.strip()


async def _ask(dialogue: Dialogue, text: str, step: Step) -> str:
    options = [Option(label=label, description="") for label in step.options]
    question = Question(question=text, header="", multiSelect=step.multiple, options=options)
    answer = await dialogue.ask("question", {}, [question])
    return ", ".join((answer.answers or {}).get(text, []))
