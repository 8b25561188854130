import re
from pathlib import Path

import pytest

from notesieve.shared.errors import ConfigError
from notesieve.shared.settings import Settings
from notesieve.shared.sources import load_settings

TOML = """
group = "filé"
threads = 3
feeds = ["a"]
[kafka]
security.protocol = "ssl"
"linger.ms" = 7
log.queue = false
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "settings.toml").write_text(TOML, encoding="utf-8")
    return tmp_path / "settings.toml"


def test_a_flag_beats_a_variable_which_beats_the_file(config):
    environment = {"NOTESIEVE_GROUP": "variable", "NOTESIEVE_THREADS": "2", "NOTESIEVE_KAFKA_LINGER_MS": "9"}
    settings = load_settings({"group": "flag", "kafka": {"debug": "all"}}, config, environment)
    assert (settings.group, settings.threads, settings.feeds) == ("flag", 2, ("a",))
    assert settings.kafka == {"security.protocol": "ssl", "linger.ms": "9", "log.queue": "false", "debug": "all"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(config, encoding):
    clean = load_settings(config=config, environment={})
    config.write_bytes(TOML.replace("\n", "\r\n").encode(encoding))
    assert load_settings(environment={"NOTESIEVE_CONFIG": str(config)}) == clean


def test_a_secret_is_read_from_a_file_without_its_line_ending_and_is_never_shown(tmp_path):
    (tmp_path / "secret").write_bytes(b" pass word\r\n")
    settings = load_settings(environment={"NOTESIEVE_KAFKA_SASL_PASSWORD_FILE": str(tmp_path / "secret")})
    assert settings.kafka == {"sasl.password": " pass word"}
    assert "pass word" not in repr(settings)


@pytest.mark.parametrize("value", ["007", "1e3", "true", "null", '"quoted"', '{"a": 1}', "[x", "a_b=c"])
def test_a_variable_that_looks_like_json_stays_text(value):
    variables = ("KAFKA_SASL_PASSWORD", "REVIEW_PASSWORD", "FEEDS")
    settings = load_settings(environment={f"NOTESIEVE_{name}": value for name in variables})
    assert (settings.kafka, settings.review_password, settings.feeds) == ({"sasl.password": value}, value, (value,))


def test_a_secret_in_a_variable_beats_one_that_the_file_points_to(config, tmp_path):
    (tmp_path / "secret").write_text("old")
    config.write_text(f"kafka.sasl.password.file = '{tmp_path / 'secret'}'")
    settings = load_settings(config=config, environment={"NOTESIEVE_KAFKA_SASL_PASSWORD": "new"})
    assert settings.kafka == {"sasl.password": "new"}


def test_only_the_given_environment_is_read_and_only_its_settings_count_as_given(monkeypatch):
    monkeypatch.setenv("NOTESIEVE_GROUP", "of the process")
    assert load_settings(environment={"NOTESIEVE_THREADS": "2"}).model_fields_set == {"threads", "kafka"}


def test_empty_variables_and_those_that_kubernetes_makes_for_services_are_ignored():
    environment = {
        "NOTESIEVE_BUNDLE": "",
        "NOTESIEVE_WORKER_SERVICE_HOST": "192.0.2.1",
        "NOTESIEVE_METRICS_PORT": "tcp://192.0.2.1:9464",
        "NOTESIEVE_KAFKA_PORT_9092_TCP_ADDR": "192.0.2.2",
    }
    assert load_settings(environment=environment) == Settings()


@pytest.mark.parametrize(
    ("toml", "environment", "message"),
    [
        ('gruop = "a"', {}, "unknown setting 'gruop' in .*did you mean group"),
        ("[worker]\nthreads = 1", {}, "unknown setting 'worker'"),
        ("", {"NOTESIEVE_BUNDEL": "a"}, "did you mean NOTESIEVE_BUNDLE"),
        ("", {"NOTESIEVE_AUDIT_WEAK_RATE": "5"}, "audit_weak_rate: .* less than or equal to 1"),
        ("", {"NOTESIEVE_BATCH_WAIT_MS": "nan"}, "batch_wait_ms"),
        ('weak_topic = "clinical.notes"', {}, "a name of its own"),
        ("kafka = 1", {}, "must be a table"),
        ("group = ", {}, "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_an_error_that_names_it(config, toml, environment, message):
    config.write_text(toml)
    with pytest.raises(ConfigError, match=message):
        load_settings(config=config, environment=environment)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "worker.md").read_text()
    assert set(Settings.model_fields) <= set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))
