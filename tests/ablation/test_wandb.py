"""The real `wandb sweep` and `wandb agent`, against a mock of the service on loopback."""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from commands import VSEG, finish, run, start

from videosegmenter.training.layers import shipped


class Service(BaseHTTPRequestHandler):
    """Keeps one sweep, and hands out the cells of its grid one at a time."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
        body = json.dumps({"data": self.answer(name, request.get("variables") or {})}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def answer(self, name, variables):
        server = self.server
        if name == "UpsertSweep":
            server.config = variables["config"]
            axes = {k: v.get("values") or [v["value"]] for k, v in yaml.safe_load(server.config)["parameters"].items()}
            server.cells = [dict(zip(axes, cell, strict=True)) for cell in itertools.product(*axes.values())]
            return {"upsertSweep": {"sweep": {"name": "sweep", "project": {"name": "p", "entity": {"name": "e"}}}}}
        if name == "SweepWithRuns":
            return {"project": {"sweep": {"config": server.config, "runs": {"edges": []}}}}
        if name == "CreateAgent":
            return {"createAgent": {"agent": {"id": "agent"}}}
        if name == "Heartbeat":
            return {"agentHeartbeat": {"commands": json.dumps(self.commands(json.loads(variables["runState"])))}}
        return {"viewer": {"id": "v", "entity": "e", "username": "e"}}

    def commands(self, running):
        if running:
            return []
        if not self.server.cells:
            return [{"type": "exit"}]
        args = {key: {"value": value} for key, value in self.server.cells.pop().items()}
        return [{"type": "run", "run_id": f"run{len(self.server.cells)}", "program": "vseg", "args": args}]

    def log_message(self, *_):
        pass


@pytest.fixture
def service(tmp_path):
    """The environment that points W&B at the mock."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        homes = ("HOME", "WANDB_DIR", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR")
        yield dict.fromkeys(homes, str(tmp_path)) | {
            "WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "WANDB_API_KEY": "x" * 40,
            "WANDB_ERROR_REPORTING": "false",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        server.shutdown()


def scores(runs):
    return {path.parent.name: json.loads(path.read_text()) for path in runs.glob("*/metrics.json")}


def test_an_agent_with_two_ranks_gets_the_scores_of_ablate(service, toy, tmp_path):
    sweep = yaml.safe_load(shipped("sweeps")["toy"].read_text())
    fixed = {"trainer.max_steps": 4, "trainer.devices": 2, "model.decoder": "linear", "wandb.mode": "offline"}
    sweep["parameters"] |= {key: {"value": value} for key, value in fixed.items()}
    sweep["parameters"]["variant"] = {"values": ["frame", "mse"]}
    (tmp_path / "sweep.yaml").write_text(yaml.safe_dump(sweep))
    where = {"env": service | {"VSEG_DATA": str(toy), "VSEG_RUNS": str(tmp_path / "agent")}, "cwd": tmp_path}

    ablate = start(*VSEG, "ablate", "sweep.yaml", "--out", "ablate", "--wandb.mode", "disabled", **where)
    assert "wandb agent e/p/sweep" in run("wandb", "sweep", "--entity", "e", "--project", "p", "sweep.yaml", **where)
    output = run("wandb", "agent", "e/p/sweep", **where)
    finish(ablate)
    assert len(scores(tmp_path / "agent")) == 2, output
    assert scores(tmp_path / "agent") == scores(tmp_path / "ablate")

    trials = list(tmp_path.glob("agent/*/wandb/offline-run-*"))
    assert len(trials) == 2  # one for each cell, and not for each rank
    for trial in trials:
        logged = next(trial.glob("*.wandb")).read_bytes()
        assert all(key in logged for key in (b"optimizer.lr", b"train/loss", b"val/miou", b"val/iou"))
        assert list(trial.glob("files/media/images/mask/**/*.png"))
