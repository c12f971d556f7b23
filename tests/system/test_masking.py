import json
import shlex

import pytest

from devbench.system import log, masking
from devbench.system.masking import masked, masked_json

SECRET = "s3cr3t-Value_9"


@pytest.mark.parametrize(
    "name",
    [
        "HF_TOKEN",
        "MAVEN_PAT",
        "DB_PASS",
        "AUTHORIZATION",
        "BASIC_AUTH",
        "authToken",
        "storePassword",
        "APIKEY",
        "PGPASSWORD",
        "--api-key",
        "-Psigning.keyPassword",
        "SECRET_KEY_BASE",
        "AWS_ACCESS_KEY_ID",
    ],
)
def test_a_name_says_that_it_is_a_secret(name):
    assert masking.names_a_secret(name)


@pytest.mark.parametrize(
    "name",
    [
        "PATH",
        "PWD",
        "MAX_TOKENS",
        "SSH_AUTH_SOCK",
        "GIT_AUTHOR_NAME",
        "CACHE_KEY",
        "TOKEN_FILE",
        "--key-size",
        "--passes",
        "--tokenizer",
        "PATTERN",
        "BYPASS",
    ],
)
def test_other_names_do_not(name):
    assert not masking.names_a_secret(name)


@pytest.mark.parametrize(
    "command",
    [
        f"bench --api-key {SECRET} -t 4",
        f"bench --hf-token='{SECRET}'",
        f"export GH_TOKEN={SECRET};make",
        f"# it's needed\nmake DB_PASS={SECRET} all",
        f"cmake -DAUTH_TOKEN={SECRET}&&make",
        f"gradle -PstorePassword={SECRET}",
        f"git clone https://me:{SECRET}@host/repo",
        f"curl 'https://host/model?a=1&token={SECRET}&b=2'",
        f"curl -H 'Authorization: Bearer {SECRET}' host",
        f"curl -H 'X-Api-Key: {SECRET}' host",
    ],
)
def test_a_secret_in_a_command_is_masked_wherever_else_it_turns_up(command):
    masking.hide_in_command(command)
    assert masked(f"401 for {SECRET}.") == "401 for ***."


def test_what_only_stands_for_a_secret_is_shown():
    command = 'make TOKEN="$HF_TOKEN" KEY=${SIGNING} --key {keyfile} --no-auth --verbose'
    masking.hide_in_command(command)
    assert masked(command) == command


@pytest.mark.parametrize(
    "token",
    ["ghp_" + "a1" * 18, "hf_" + "Ab" * 17, "AKIA" + "A2" * 8, "eyJhbGciOiJI.eyJzdWIiOiIx.c2ln"],
)
def test_a_token_is_known_by_its_shape(token):
    assert masked(f"sent {token}, got 401") == "sent ***, got 401"


def test_a_secret_is_masked_however_it_was_quoted_and_line_by_line():
    secret = 'it\'s "a"/b\\c'
    masking.hide([secret, "first-line\nsecond-line"])
    for written in (json.dumps(secret), repr(secret), shlex.quote(secret)):
        assert masked(written)[1:-1] == "***"
    assert masked("[1] first-line\n[2] second-line") == "[1] ***\n[2] ***"


def test_a_password_that_is_a_word_or_a_number_spoils_no_stored_file():
    masking.hide(["android", "123456", SECRET])
    document = {"kind": "android", "n": 123456.5, "log": "bad password android", SECRET: [SECRET]}
    safe = {"kind": "android", "n": 123456.5, "log": "bad password ***", "***": ["***"]}
    assert json.loads(masked_json(json.dumps(document))) == safe


def test_the_end_of_a_log_holds_no_half_of_a_secret(tmp_path):
    masking.hide([SECRET])
    (tmp_path / "log").write_text(f"token {SECRET} refused")
    assert log.end_of(tmp_path / "log", 11) == "*** refused"


def test_a_matrix_value_is_no_secret_whatever_flag_takes_it(project):
    project.program("""echo '{"metric": "t", "value": 7, "unit": "ms"}'""")
    matrix = "{binary: bench, args: '--pass {p}', matrix: {p: [unroll-x4, unroll-x8]}}"
    with open("devbench.yml", "w") as config:  # noqa: PTH123
        config.write(f"devices: host\nbenchmarks: {{b: {matrix}}}")
    ran = project.devbench("run", "--launches", "1", "--format", "json")
    assert ran.status == 0
    assert "unroll-x4" in ran.out
    assert "***" not in ran.out
