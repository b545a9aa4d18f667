"""What people have on their disks from release 1.0.0. Nothing in tests/stored is ever renewed."""

import shutil

import pandas as pd
from helpers import ROOT, dicelab

from dicelab.study.folder import Folder

STORED = ROOT / "tests/stored"


def test_its_notebooks_run(tmp_path):
    shutil.copytree(STORED / "release_1_0", tmp_path, dirs_exist_ok=True)
    small = ["-p", "games", "2000", "-p", "tiles", "6", "-p", "reruns", "2"]
    for arguments in small, ["advisor"], ["speed", "-p", "repeats", "1"]:
        done = dicelab("run", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr


def test_its_sweep_opens():
    for row in pd.read_csv(STORED / "sweep_1/results.csv").itertuples():
        folder = Folder(STORED / "sweep_1" / row.run)
        folder.check("1_game_space")
        assert folder.summary("1_game_space")["figures"]["rows"] == row.rows
