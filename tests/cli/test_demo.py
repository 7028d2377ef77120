def test_the_demo_takes_every_card_to_done_and_cleans_up(daemon):
    outcome = daemon.json("demo")

    assert [card["column"] for card in outcome["cards"]] == ["done"] * 3
    assert all("scripted" in card["agentName"] for card in outcome["cards"])
    assert outcome["replay"]["workspaces"][0]["cards"]["done"] == 3
    assert not list((daemon.root / "tmp").iterdir())
    assert not daemon.home.path.exists()


def test_a_kept_demo_can_be_explored(daemon):
    kept = daemon.json("demo", "--keep")["kept"]
    there = {"env": {"HIVE_HOME": f"{kept}/node"}, "cwd": f"{kept}/shop"}

    assert daemon.json("tasks", "show", 2, **there)["column"] == "done"
    daemon.hive("stop", **there)
