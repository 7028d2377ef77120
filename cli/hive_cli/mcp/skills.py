from hive_cli.client import Client, path
from hive_cli.mcp.tools import NUMBER, TEXT, Json, offset_in, page, tool


@tool(name=TEXT, file=TEXT, offset=NUMBER, project=TEXT)
def hive_list_skills(api: Client, arguments: Json) -> str:
    """List Hive's skills, or with name read one."""
    offset = offset_in(arguments)
    if name := arguments.get("name"):
        skill = api.read(path("skills", name), file=arguments.get("file"))
        others = ", ".join(each for each in skill.get("files", ()) if each != "SKILL.md")
        return page(skill["content"] + (others and f"\nRead with file: {others}"), offset)
    lines = (
        f"{each['name']}: {each['description']}"
        for each in api.read("/skills", project=arguments.get("project"))
        if each["level"] == "hive" and each["audience"] != "none"
    )
    return page("\n".join(lines), offset)
