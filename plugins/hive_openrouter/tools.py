"""The tools that work in the folder: what the model is told of each, and what each does."""

import os
from abc import abstractmethod
from typing import Annotated, Any

import trio
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hive.plugin import Failure, Launch
from hive_openrouter import files

Json = dict[str, Any]


def folder_of(launch: Launch) -> files.Folder:
    # Another account is not told of HIVE_HOME, which it can't enter anyway.
    return files.Folder(launch.cwd, launch.env.get("HIVE_HOME", os.devnull))


def offer(name: str, description: str | None, parameters: Json) -> Json:
    function = {"name": name, "description": description or "", "parameters": parameters}
    return {"type": "function", "function": function}


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @classmethod
    def offered(cls, name: str) -> Json:
        schema = cls.model_json_schema()
        return offer(name, schema.pop("description"), schema)

    @classmethod
    def given(cls, arguments: Json) -> "Tool":
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Failure(f"Wrong arguments. {'; '.join(problems)}.") from error

    @abstractmethod
    async def use(self, launch: Launch) -> str:
        """A `HiveError` goes to the model as a failed result."""


class Read(Tool):
    """Read a text file, from `line` on."""

    path: str
    line: Annotated[int, Field(ge=1)] = 1
    count: Annotated[int, Field(ge=1, description="How many lines.")] = 2000

    async def use(self, launch: Launch) -> str:
        folder = folder_of(launch)
        return await launch.account.do(files.read, folder, self.path, self.line, self.count)


class Search(Tool):
    """Find the lines that hold `text`, literally and in any case. Without it, list the files."""

    text: str = ""
    path: Annotated[str, Field(description="The folder or file to search.")] = "."
    glob: Annotated[str, Field(max_length=500, description="Only such files, as in *.py.")] = "*"

    async def use(self, launch: Launch) -> str:
        folder = folder_of(launch)
        return await launch.account.do(files.search, folder, self.text, self.path, self.glob)


class Write(Tool):
    """Create or replace a file, and the folders above it."""

    path: str
    content: str

    async def use(self, launch: Launch) -> str:
        return await launch.account.do(files.write, folder_of(launch), self.path, self.content)


class Edit(Tool):
    """Replace `old` with `new` in a file. It must be there just once, unless `everywhere`."""

    path: str
    old: Annotated[str, Field(min_length=1)]
    new: str
    everywhere: bool = False

    async def use(self, launch: Launch) -> str:
        change = (self.path, self.old, self.new, self.everywhere)
        return await launch.account.do(files.edit, folder_of(launch), *change)


class Run(Tool):
    """Run a shell command, and get the end of its output. Whatever it starts ends with it."""

    command: str
    seconds: Annotated[float, Field(gt=0, le=3600, description="The time limit.")] = 300

    async def use(self, launch: Launch) -> str:
        with trio.move_on_after(self.seconds):
            finished = await launch.run(["/bin/sh", "-c", self.command])
            if finished.code:
                raise Failure(f"{finished.output}\n[It exited with code {finished.code}.]".lstrip())
            return finished.output or "[No output.]"
        raise Failure(f"It was ended at its limit of {self.seconds:g} seconds.")


READING: dict[str, type[Tool]] = {"read": Read, "search": Search}
EDITING: dict[str, type[Tool]] = {**READING, "write": Write, "edit": Edit}
ALL: dict[str, type[Tool]] = {**EDITING, "run": Run}
