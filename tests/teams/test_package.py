import json
import zipfile

import pytest
from PIL import Image
from typer.testing import CliRunner

from bot.cli import app
from bot.cli.running import STARTER
from tests.loopback.teams_services import CLIENT_ID


def build(out, *options, client_id=CLIENT_ID):
    usual = ["--desk", str(STARTER), "--out", str(out), "--website", "https://help.acme.example"]
    return CliRunner().invoke(
        app, ["teams-package", *usual, *options], env={"TEAMS_CLIENT_ID": client_id}
    )


def test_the_package_holds_the_manifest_and_both_icons(tmp_path):
    assert build(tmp_path / "app.zip").exit_code == 0
    with zipfile.ZipFile(tmp_path / "app.zip") as package:
        manifest = json.loads(package.read("manifest.json"))
        icons = {kind: Image.open(package.open(name)) for kind, name in manifest["icons"].items()}
        assert (icons["color"].size, icons["outline"].size) == ((192, 192), (32, 32))
        assert icons["outline"].getpixel((0, 0))[3] == 0
    assert manifest["bots"][0]["botId"] == manifest["webApplicationInfo"]["id"] == CLIENT_ID


@pytest.mark.parametrize(
    ("options", "client_id", "cause"),
    [
        ((), "", "TEAMS_CLIENT_ID is not set"),
        ((), "my-app", "TEAMS_CLIENT_ID: Input should be a valid UUID"),
        (("--website", "acme.example"), CLIENT_ID, "--website"),
        (("--version", "2"), CLIENT_ID, "--version"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, options, client_id, cause):
    result = build(tmp_path / "app.zip", *options, client_id=client_id)
    assert (result.exit_code, cause in result.output) == (1, True)
    assert not (tmp_path / "app.zip").exists()
