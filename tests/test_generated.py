from tests.generate import ROOT, generated_files


def test_generated_files_are_current():
    wanted = generated_files()
    found = {
        path: path.read_text() for path in {*wanted, *ROOT.glob("schemas/*/*")} if path.exists()
    }
    assert found == wanted, "run `make generate`"
