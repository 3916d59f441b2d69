import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from btgdecoder.phrases.table import compile_table
from btgdecoder.server.systems import Systems


@pytest.fixture
def config(write_config, tmp_path):
    return write_config(tmp_path / "system", "ours", "flat")


@pytest.fixture
def new_table(tmp_path):
    (tmp_path / "table").write_text("茶 ||| coffee ||| 1 1 1 1 ||| 0-0\n", "utf-8")
    compile_table(tmp_path / "table", tmp_path / "new.btg")
    return tmp_path / "new.btg"


def test_a_new_model_is_picked_up_and_no_request_dropped(serve, config, new_table):
    def ask():
        answers = [client.translate("茶")]
        started.wait()
        while answers[-1] == "Tea" and time.monotonic() < deadline:
            answers.append(client.translate("茶"))
        return answers

    systems, started, deadline = Systems([config], []), threading.Barrier(3), time.monotonic() + 100
    client = serve(systems)
    with systems.watched(), ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        started.wait()
        new_table.replace(config.with_name("phrase-table.btg"))
        assert [(x.result()[0], x.result()[-1]) for x in clients] == [("Tea", "Coffee")] * 2


def test_a_model_overwritten_in_place_is_loaded_at_once(serve, config, new_table):
    client, table = serve(Systems([config], [])), config.with_name("phrase-table.btg")
    table.write_bytes(new_table.read_bytes()[:100])
    assert client.post("translate", q="茶").status == 503
    table.write_bytes(new_table.read_bytes())
    assert client.translate("茶") == "Coffee"


def test_a_broken_config_leaves_the_old_system(serve, config, new_table, caplog):
    systems, text = Systems([config], []), config.read_text()
    client = serve(systems)
    config.write_text(text.replace("phrase-table.btg", "later.btg"))
    systems.refresh()
    systems.refresh()
    assert client.translate("茶") == "Tea" and caplog.text.count("Keeping the earlier ours") == 1
    new_table.replace(config.with_name("later.btg"))
    systems.refresh()
    assert client.translate("茶") == "Coffee"
