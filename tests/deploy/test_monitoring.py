import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from deploy.kafka.broker import free_port
from tests.sites import FALLS, JANUARY, eventually

DEPLOY = Path(__file__).parents[2] / "deploy"
PROMETHEUS = DEPLOY / "prometheus"
RULES = yaml.safe_load((PROMETHEUS / "rules.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((DEPLOY / "grafana/dashboards/streamproc.json").read_text())["panels"]
pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Prometheus")


@contextmanager
def prometheus_scraping(folder, port):
    """The shipped configuration, but quicker, and with one local worker in place of discovery."""
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{port}"]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    shutil.copy(PROMETHEUS / "rules.yml", folder)
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", f"--web.listen-address={address}"]

    def query(expression):
        try:
            reply = httpx.get(f"http://{address}/api/v1/query", params={"query": expression}, trust_env=False)
        except httpx.TransportError:
            return []
        assert reply.status_code in (200, 503), reply.text
        return reply.json()["data"]["result"] if reply.is_success else []

    with subprocess.Popen(["prometheus", *options], cwd=folder) as server:
        try:
            yield query
        finally:
            server.kill()


@pytest.mark.parametrize("check", [("check", "config", "prometheus.yml"), ("test", "rules", "rules.test.yml")])
def test_promtool_passes(check):
    subprocess.run(["promtool", *check], cwd=PROMETHEUS, check=True)


def test_every_alert_has_a_unit_test_and_a_row_in_the_guide():
    for path in (PROMETHEUS / "rules.test.yml", DEPLOY.parent / "docs/operations.md"):
        assert set(re.findall(r"Streamproc[A-Z]\w+", path.read_text())) == {rule["alert"] for rule in RULES}


@pytest.mark.broker
def test_prometheus_scrapes_a_worker_raises_an_alert_and_answers_every_query_of_the_dashboard(cluster):
    worker = cluster.start_worker()
    with prometheus_scraping(cluster.folder, worker.port) as query:

        def found(expression):
            """A scrape that is too slow hides every series until the next."""
            return eventually(lambda: query(expression))

        found("streamproc_feeds")
        series = len(found('{job="streamproc",__name__=~"streamproc_.*",__name__!~".*latency.*"}'))
        cluster.run("review", "add", "falls", "--decisions", FALLS)
        cluster.run("ingest", JANUARY)
        cluster.send("papers", b"not a paper")
        cluster.send("reviews", *({"id": f"review-{number}"} for number in range(20)))
        cluster.wait()

        (alert,) = found('ALERTS{alertstate="firing"}')
        assert (alert["metric"]["alertname"], alert["metric"]["topic"]) == ("StreamprocDeadLetters", "papers")
        for target in (target for panel in PANELS for target in panel["targets"]):
            found(target["expr"].replace("$__rate_interval", "1m"))
        for name in {name for rule in RULES for name in re.findall(r"(?:streamproc|process)_\w+", rule["expr"])}:
            found(name)
        assert len(found('{job="streamproc",__name__=~"streamproc_.*",__name__!~".*latency.*"}')) == series
        labels = {label for one in found('{__name__=~".*latency.*"}') for label in one["metric"]}
        assert labels == {"__name__", "job", "instance", "topic", "le"}
