"""Tables and files on a real S3 server, behind a proxy that records requests and injects faults."""

import gzip
import json
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import parse_qs

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bucket import (
    S3A,
    TIMEOUT,
    Bucket,
    as_root,
    error,
    is_commit,
    is_completion,
    is_data,
    is_listing,
    is_part,
    short_and_empty_pages,
)
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from tools.harness.cli import Sandur, SandurError, Shell, environment
from tools.harness.process import LOOPBACK
from tools.harness.proxy import (
    Proxy,
    Response,
    When,
    answer,
    answer_after_forwarding,
    drop_reply,
    drop_request,
    json_response,
    self_signed_certificate,
    stall,
)
from tools.harness.servers import ACCESS_KEY, AWS_ENVIRONMENT, BUCKET, REGION, SECRET_KEY
from tools.harness.signatures import demand_signature, sign_again

both_formats = pytest.mark.parametrize("table_format", ["iceberg", "delta"])
# About 17 MB in one Delta file, of which `text` is nearly all.
LARGE = "SELECT id, 0 AS flag, concat(md5(CAST(id AS STRING)), uuid()) AS text FROM range(250000)"
SMALL_PARTS = {f"{S3A}multipart.size": "5M", "sandur.threads": "1"}


@pytest.fixture
def bucket(s3, unique, tmp_path):
    with Proxy(s3.url) as proxy:
        yield Bucket(s3, proxy, unique, tmp_path)


@pytest.fixture(scope="module")
def large_file(tmp_path_factory, sandur):
    path = tmp_path_factory.mktemp("large") / "large.parquet"
    pq.write_table(sandur.arrow(LARGE), path)
    return path


def delta_rs_options(s3):
    return AWS_ENVIRONMENT | {"AWS_ENDPOINT_URL": s3.url, "AWS_ALLOW_HTTP": "true"}


def refusal(sandur, statement, code):
    with pytest.raises(SandurError) as caught:
        sandur.execute(statement)
    assert caught.value.code == code, caught.value
    assert "hush" not in str(caught.value)
    return str(caught.value)


@both_formats
@pytest.mark.parametrize("named", [False, True], ids=["by path", "by name"])
def test_a_tables_whole_life(bucket, table_format, named):
    location = f"{bucket.root}/t"
    table = "db.t" if named else f"{table_format}.`{location}`"
    with Shell(bucket.sandur(), "jsonl") as shell:

        def rows(query):
            return [
                list(json.loads(row).values()) for row in shell.execute(query).output.splitlines()
            ]

        shell.execute(f"CREATE NAMESPACE db LOCATION '{bucket.root}'")
        for statement in [
            "CREATE TABLE $t (id INT, p STRING) USING $f PARTITIONED BY (p)",
            *(f"INSERT INTO $t VALUES ({i}, 'a'), ({i + 10}, 'b')" for i in range(10)),
            "ALTER TABLE $t ADD COLUMN v INT",
            "UPDATE $t SET v = id * 2 WHERE id < 3",
            "DELETE FROM $t WHERE id > 2 AND id <> 10",
            "MERGE INTO $t t USING range(2, 4) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 7 "
            "WHEN NOT MATCHED THEN INSERT (id, p, v) VALUES (s.id, 'c', 8)",
            "OPTIMIZE $t",
        ]:
            shell.execute(statement.replace("$t", table).replace("$f", table_format))
        expected = [[0, "a", 0], [1, "a", 2], [2, "a", 7], [3, "c", 8], [10, "b", None]]
        assert rows(f"SELECT * FROM {table} ORDER BY id") == expected

        ((version, *_),) = rows(f"DESCRIBE HISTORY {table} LIMIT 1")
        shell.execute(f"TRUNCATE TABLE {table}")
        assert rows(f"SELECT count(*) FROM {table} VERSION AS OF {version}") == [[5]]
        shell.execute(f"RESTORE TABLE {table} TO VERSION AS OF {version}")
        shell.execute(f"VACUUM {table}")
        shell.execute(f"ERASE FROM {table} WHERE id = 10")
        assert rows(f"SELECT * FROM {table} ORDER BY id") == expected[:-1]
        assert not [key for key in bucket.objects() if "p=b" in key]
        if named:
            shell.execute(f"DROP TABLE {table} PURGE")
            assert bucket.objects() == []
    assert [path.name for path in bucket.folder.iterdir()] == ["catalog.db"]


@both_formats
def test_both_schemes_name_one_table(bucket, table_format):
    table = bucket.create(table_format)
    other = table.replace("s3://", "s3a://").replace("/t`", "//x/../t/`")
    bucket.sandur().execute(
        f"INSERT INTO {other} VALUES (3); DELETE FROM {table} WHERE id IN (0, 3)"
    )
    assert bucket.ids(other) == bucket.ids(table) == [1, 2]


@both_formats
def test_odd_characters_in_keys(bucket, table_format):
    values = ["a b", "a+b", "50%", "%2F", "x/y", "<&>", "é日本", "?#=", "..", "tab\t", '"']
    rows = ", ".join(f"({i}, '{value}')" for i, value in enumerate(values))
    sandur = bucket.sandur()
    found = sandur.records(
        f"CREATE TABLE t (id INT, p STRING) USING {table_format} PARTITIONED BY (p) "
        f"LOCATION '{bucket.root}/a b+c%20&<é>=?#*~'; INSERT INTO t VALUES {rows}; "
        "UPDATE t SET id = id + 1; SELECT p FROM t ORDER BY id"
    )
    assert [row["p"] for row in found] == values
    assert all(key.startswith(f"{bucket.prefix}/a b+c%20&<é>=?#*~/") for key in bucket.objects())
    sandur.execute("DROP TABLE t PURGE")
    assert bucket.objects() == []


def test_loose_files(bucket):
    bucket.put("csv/day=1/a.csv", b"id,name\n" + b"".join(b"%d,n\n" % i for i in range(200_000)))
    bucket.put("csv/day=2/b.csv.gz", gzip.compress(b"id,name\n-1,m\n"))
    bucket.put("csv/day=2/empty.csv", b"")
    bucket.put("csv/day=3/", b"")
    bucket.put("csv/day=1_$folder$", b"")
    bucket.put("one.json", b'{"id": 5}\n')
    found = bucket.sandur().records(
        f"SELECT count(*) AS n, sum(day) AS days FROM csv.`{bucket.root}/csv`;"
        f"SELECT id FROM csv.`{bucket.root}/c?v/*/*.gz`;"
        "CREATE TABLE t (id BIGINT) USING delta;"
        f"COPY INTO t FROM '{bucket.root}/one.json' FILEFORMAT = JSON;"
        "SELECT id AS loaded FROM t"
    )
    assert found[:2] == [{"n": 200_001, "days": 200_002}, {"id": -1}]
    assert [row for row in found if "loaded" in row] == [{"loaded": 5}]


def test_what_is_refused_without_a_request(bucket):
    table = bucket.create("delta")
    sandur = bucket.sandur()
    assert "`gs`" in refusal(sandur, "SELECT * FROM delta.`gs://b/t`", "UNSUPPORTED_FEATURE")
    with_keys = "SELECT * FROM delta.`s3://me:hush/x@lake/t`"
    assert "not a valid S3 location" in refusal(sandur, with_keys, "INVALID_ARGUMENT")
    for changes, text in [
        ({f"{S3A}endpoint": bucket.proxy.url.replace("//", "//me:hush@")}, "fs.s3a.endpoint"),
        ({f"{S3A}endpoint.region": "a/b"}, "endpoint.region"),
        ({f"{S3A}secret.key": None}, "secret key"),
        ({f"{S3A}encryption.algorithm": "SSE-C"}, "SSE-C"),
        ({TIMEOUT: "soon"}, TIMEOUT),
    ]:
        assert text in refusal(bucket.sandur(changes), f"SELECT * FROM {table}", "INVALID_SETTING")
    assert "AWS_PROFILE" in refusal(
        bucket.without_keys(), f"SELECT * FROM {table}", "ACCESS_DENIED"
    )
    with pytest.raises(SandurError, match="must be a local folder"):
        Sandur(bucket.root, bucket.conf).execute("SELECT 1")
    assert bucket.proxy.log == []


def test_a_missing_bucket_and_wrong_keys_are_named(bucket):
    query = "SELECT * FROM delta.`s3://no-such/t`"
    assert "no bucket named `no-such`" in refusal(bucket.sandur(), query, "IO_ERROR")
    wrong = bucket.sandur({f"{S3A}secret.key": "hush-wrong"})
    assert "SignatureDoesNotMatch" in refusal(
        wrong, query.replace("no-such", BUCKET), "ACCESS_DENIED"
    )
    echo = error(400, "ExpiredToken", "<Message>hush-session-token has expired</Message>")
    with bucket.proxy.rule(answer(echo)):
        expired = bucket.sandur({f"{S3A}session.token": "hush-session-token"})
        assert "has expired" in refusal(expired, query, "ACCESS_DENIED")


@both_formats
def test_a_read_only_session_sends_no_write(bucket, table_format):
    table = bucket.create(table_format)
    sandur = bucket.sandur()
    sandur.command.append("--read-only")
    assert bucket.ids(table, sandur) == [0, 1, 2]
    refusal(sandur, f"INSERT INTO {table} VALUES (3)", "READ_ONLY")
    assert bucket.requests(lambda request: request.method not in ("GET", "HEAD")) == []


def test_set_and_a_buckets_own_keys_take_effect(bucket):
    table = bucket.create("delta")
    own = {
        f"{S3A}bucket.{BUCKET}.secret.key": SECRET_KEY,
        f"{S3A}bucket.{BUCKET}.access.key": ACCESS_KEY,
    }
    assert bucket.ids(table, bucket.sandur(own | {f"{S3A}secret.key": "hush-wrong"})) == [0, 1, 2]
    with Shell(bucket.sandur()) as shell:
        shell.execute(f"SELECT * FROM {table}")
        shell.execute(f"SET {S3A}secret.key = hush-wrong")
        refusal(shell, f"SELECT * FROM {table}", "ACCESS_DENIED")


def test_anonymous_requests_are_not_signed(bucket):
    table = bucket.create("delta")
    provider = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
    sandur = bucket.without_keys({f"{S3A}aws.credentials.provider": provider})
    assert "403 AccessDenied" in refusal(sandur, f"SELECT * FROM {table}", "ACCESS_DENIED")
    assert bucket.requests(lambda request: "authorization" in request.headers) == []


def test_settings_for_new_objects_become_headers(bucket):
    extra = [
        "x-amz-server-side-encryption",
        "x-amz-server-side-encryption-aws-kms-key-id",
        "x-amz-acl",
    ]
    changes = {
        f"{S3A}encryption.algorithm": "SSE-KMS",
        f"{S3A}encryption.key": "my-key",
        f"{S3A}acl.default": "BucketOwnerFullControl",
    }
    with bucket.proxy.rule(sign_again(ACCESS_KEY, SECRET_KEY, *extra)):
        bucket.sandur(changes).execute(
            f"CREATE TABLE delta.`{bucket.root}` USING delta AS SELECT 1 AS id"
        )
    puts = bucket.requests(lambda request: request.method == "PUT")
    assert {tuple(put.headers[name] for name in extra) for put in puts} == {
        ("aws:kms", "my-key", "bucket-owner-full-control")
    }


def test_the_bucket_is_in_the_hosts_name_unless_path_style_is_set(bucket):
    table = bucket.create("delta")
    host = f"s3.localhost:{bucket.proxy.server_port}"
    signed = demand_signature({ACCESS_KEY: SECRET_KEY}, REGION, "s3", error(403, "AccessDenied"))

    def into_path(request, forward):
        assert request.headers["host"] == f"{BUCKET}.{host}"
        return as_root(replace(request, target=f"/{BUCKET}{request.target}"), forward)

    changes = {f"{S3A}endpoint": host, f"{S3A}connection.ssl.enabled": "false"}
    assert bucket.ids(table, bucket.sandur(changes)) == [0, 1, 2]
    with bucket.proxy.rule(into_path), bucket.proxy.rule(signed):
        sandur = bucket.sandur(changes | {f"{S3A}path.style.access": None})
        assert bucket.ids(table, sandur) == [0, 1, 2]


@pytest.mark.parametrize(
    "redirect",
    [
        error(301, "PermanentRedirect", headers={"x-amz-bucket-region": "eu-north-1"}),
        error(400, "AuthorizationHeaderMalformed", "<Region>eu-north-1</Region>"),
    ],
    ids=["header", "body"],
)
def test_a_bucket_in_another_region_is_followed_once(bucket, redirect):
    table = bucket.create("delta")
    elsewhere = demand_signature({ACCESS_KEY: SECRET_KEY}, "eu-north-1", "s3", redirect)
    with bucket.proxy.rule(elsewhere):
        assert bucket.ids(table) == [0, 1, 2]
    assert [exchange.status for exchange in bucket.proxy.log].count(redirect.status) == 1


def test_keys_and_the_endpoint_come_from_the_environment_or_a_profile(
    bucket, monkeypatch, tmp_path
):
    table = bucket.create("delta")
    bare = bucket.sandur(dict.fromkeys(bucket.conf))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", bucket.proxy.url)
    with monkeypatch.context() as patch:
        for name, value in AWS_ENVIRONMENT.items():
            patch.setenv(name, value)
        assert bucket.ids(table, bare) == [0, 1, 2]

    keys = tmp_path / "keys.json"
    keys.write_text(
        json.dumps({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY})
    )
    config = tmp_path / "config"
    config.write_text(
        f"[profile plain]\nregion = eu-north-1\naws_access_key_id = {ACCESS_KEY}\n"
        f"aws_secret_access_key = {SECRET_KEY}\n"
        f"[profile program]\nregion = eu-north-1\ncredential_process = cat {keys}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
    for profile in ["plain", "program"]:
        monkeypatch.setenv("AWS_PROFILE", profile)
        assert bucket.ids(table, bare) == [0, 1, 2]
        assert "/eu-north-1/s3/" in bucket.proxy.log[-1].request.headers["authorization"]


class ShortLivedKeys:
    """Issues keys, of which S3 accepts each until `expire`."""

    def __init__(self):
        self.valid, self.issued = {}, 0
        self.guard = demand_signature(self.valid, REGION, "s3", error(400, "ExpiredToken"))

    def issue(self):
        self.issued += 1
        self.valid[f"key-{self.issued}"] = "hush-temporary"
        return {
            "AccessKeyId": f"key-{self.issued}",
            "SecretAccessKey": "hush-temporary",
            "Expiration": "2099-01-01T00:00:00Z",
        }

    def as_container(self, request, forward):
        return json_response(200, self.issue() | {"Token": "hush-token"})

    def as_token_service(self, request, forward):
        assert parse_qs(request.body.decode())["RoleArn"] == ["arn:aws:iam::1:role/writer"]
        fields = self.issue() | {"SessionToken": "hush-token"}
        return Response(200, "".join(f"<{k}>{v}</{k}>" for k, v in fields.items()).encode())

    def expire(self, request, forward):
        self.valid.clear()
        return forward(request)


@pytest.mark.parametrize("source", ["container", "role"])
def test_keys_that_expire_in_a_statement_are_renewed(bucket, monkeypatch, source):
    table = bucket.create("delta")
    keys = ShortLivedKeys()
    with Proxy("", keys.as_container if source == "container" else keys.as_token_service) as issuer:
        if source == "container":
            monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{issuer.url}/keys")
            sandur = bucket.without_keys()
        else:
            role = {"arn": "arn:aws:iam::1:role/writer", "sts.endpoint": issuer.url}
            sandur = bucket.sandur({f"{S3A}assumed.role.{k}": v for k, v in role.items()})
        bucket.proxy.rules = (
            When(is_data, keys.expire),
            When(is_commit, keys.expire),
            keys.guard,
            as_root,
        )
        sandur.execute(f"UPDATE {table} SET id = id + 1")
    assert keys.issued == 3
    assert bucket.proxy.log[-1].request.headers["x-amz-security-token"] == "hush-token"
    bucket.proxy.rules = ()
    assert bucket.ids(table) == [1, 2, 3]


@both_formats
def test_credentials_for_the_tables_folder_alone_are_enough(bucket, table_format):
    def is_outside(request):
        named = (
            re.findall(r"<Key>(.*?)<", request.body.decode("latin-1"))
            if "delete" in request.query
            else []
        )
        keys = named or [request.query.get("prefix", request.path.removeprefix(f"/{BUCKET}/"))]
        return not all(key.startswith(f"{bucket.prefix}/t/") for key in keys)

    with bucket.proxy.rule(When(is_outside, answer(error(403, "AccessDenied")), None)):
        table = bucket.create(table_format)
        bucket.sandur().execute(f"DELETE FROM {table} WHERE id = 1; VACUUM {table}")
        assert bucket.ids(table) == [0, 2]


def test_tls_is_verified(bucket, s3, tmp_path, monkeypatch):
    table = bucket.create("delta")
    certificate = self_signed_certificate(tmp_path)
    with Proxy(s3.url, certificate=certificate) as secure:
        sandur = bucket.sandur({f"{S3A}endpoint": secure.url})
        message = refusal(sandur, f"SELECT * FROM {table}", "CONNECTION_FAILED")
        assert f"cannot verify the TLS certificate of {secure.url}" in message
        assert secure.log == []
        for variable in ["AWS_CA_BUNDLE", "SSL_CERT_FILE"]:
            with monkeypatch.context() as patch:
                patch.delenv("AWS_CA_BUNDLE", raising=False)
                patch.setenv(variable, str(certificate))
                assert bucket.ids(table, sandur) == [0, 1, 2]
        monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
        other_name = bucket.sandur({f"{S3A}endpoint": secure.url.replace(LOOPBACK, "localhost")})
        assert "cannot verify" in refusal(other_name, f"SELECT * FROM {table}", "CONNECTION_FAILED")


def test_a_web_proxy_is_not_used_for_loopback(bucket, monkeypatch):
    table = bucket.create("delta")
    with Proxy("", answer(Response(502))) as web, monkeypatch.context() as patch:
        for name in ["http_proxy", "all_proxy"]:
            patch.setenv(name, web.url)
        for name in ["no_proxy", "NO_PROXY"]:
            patch.delenv(name, raising=False)
        assert bucket.ids(table) == [0, 1, 2]
    assert web.log == []


def test_a_silent_or_absent_server_is_named(bucket):
    table = bucket.create("delta")
    with bucket.proxy.rule(stall):
        message = refusal(
            bucket.sandur({TIMEOUT: "300ms"}), f"SELECT * FROM {table}", "CONNECTION_FAILED"
        )
    assert all(part in message for part in [bucket.proxy.url, f"{S3A}endpoint", TIMEOUT])
    # They share the timeout.
    assert len(bucket.proxy.log) == 2
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        url = f"http://{LOOPBACK}:{closed.getsockname()[1]}"
        sandur = bucket.sandur({f"{S3A}endpoint": url, TIMEOUT: "300ms"})
        assert f"{url} (`{S3A}endpoint`)" in refusal(
            sandur, f"SELECT * FROM {table}", "CONNECTION_FAILED"
        )


FAULTS = {
    "409": answer(error(409, "ConditionalRequestConflict")),
    "429": answer(Response(429)),
    "500": answer(error(500, "InternalError")),
    "503": answer(error(503, "SlowDown")),
    "500 after acting": answer_after_forwarding(error(500, "InternalError")),
    "dropped request": drop_request,
    "dropped reply": drop_reply,
}


def on_each_first_attempt(fault):
    seen = set()

    def is_new(request):
        identity = request.method, request.target, request.headers.get("range")
        return identity not in seen and not seen.add(identity)

    return When(is_new, fault, None)


@pytest.mark.parametrize(
    ("table_format", "fault"),
    [*(("delta", fault) for fault in FAULTS), ("iceberg", "dropped reply")],
)
def test_every_request_may_fail_once(bucket, table_format, fault):
    table = bucket.create(table_format)
    with bucket.proxy.rule(on_each_first_attempt(FAULTS[fault])) as rule:
        bucket.sandur().execute(f"INSERT INTO {table} SELECT id + 3 FROM {table}")
    assert rule.hits > 5
    assert bucket.ids(table) == [0, 1, 2, 3, 4, 5]
    assert sum(key.endswith(".parquet") for key in bucket.objects()) == 2
    assert not [key for key in bucket.objects() if key.endswith(".tmp")]


@pytest.mark.parametrize(
    ("table_format", "keeps_marks"), [("delta", True), ("delta", False), ("iceberg", True)]
)
def test_a_lost_reply_is_told_from_a_rivals_commit(bucket, table_format, keeps_marks):
    table = bucket.create(table_format)
    if not keeps_marks:
        bucket.proxy.rules = (sign_again(ACCESS_KEY, SECRET_KEY, "x-amz-meta-sandur-write"),)

    def rival_commits_first(request, forward):
        bucket.sandur().execute(f"INSERT INTO {table} VALUES (4)")
        return drop_request(request, forward)

    for value, fault in [(3, rival_commits_first), (5, drop_reply)]:
        with bucket.proxy.rule(When(is_commit, fault)) as rule:
            bucket.sandur().execute(f"INSERT INTO {table} VALUES ({value})")
        assert rule.hits == 1
    assert bucket.ids(table) == [0, 1, 2, 3, 4, 5]


@both_formats
def test_a_commit_that_cannot_be_checked_keeps_its_files(bucket, table_format):
    table = bucket.create(table_format)

    def go_away(request, forward):
        bucket.proxy.rules = (drop_request,)
        return drop_reply(request, forward)

    bucket.proxy.rules = (When(is_commit, go_away),)
    refusal(
        bucket.sandur({TIMEOUT: "1s"}), f"INSERT INTO {table} VALUES (3)", "COMMIT_STATE_UNKNOWN"
    )
    bucket.proxy.rules = ()
    assert bucket.ids(table) == [0, 1, 2, 3]


@both_formats
def test_a_refused_commit_leaves_nothing(bucket, table_format):
    table = bucket.create(table_format)
    before = bucket.objects()
    with bucket.proxy.rule(When(is_commit, answer(error(403, "AccessDenied")), None)):
        refusal(bucket.sandur(), f"UPDATE {table} SET id = 9", "ACCESS_DENIED")
    assert bucket.objects() == before


@pytest.mark.parametrize(
    ("table_format", "store"),
    [
        ("delta", sign_again(ACCESS_KEY, SECRET_KEY, "if-none-match")),
        ("iceberg", answer(error(501, "NotImplemented"))),
    ],
    ids=["ignores it", "rejects it"],
)
def test_a_store_without_conditional_puts_is_read_but_not_written(bucket, table_format, store):
    table = bucket.create(table_format)
    before = bucket.objects()
    with bucket.proxy.rule(When(lambda request: "if-none-match" in request.headers, store, None)):
        assert bucket.ids(table) == [0, 1, 2]
        insert = f"INSERT INTO {table} VALUES (3)"
        assert "If-None-Match" in refusal(bucket.sandur(), insert, "UNSUPPORTED_FEATURE")
    assert bucket.objects() == before


@both_formats
def test_racing_writers_lose_nothing(bucket, table_format):
    table = bucket.create(table_format, "SELECT * FROM range(0)")
    together = threading.Barrier(3, timeout=120)

    def all_at_once(request, forward):
        together.wait()
        return forward(request)

    def write(first):
        bucket.sandur().execute(
            "".join(f"INSERT INTO {table} VALUES ({first + i});" for i in range(2))
        )

    with bucket.proxy.rule(When(is_commit, all_at_once, 3)), ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [0, 2, 4]))
    assert sum(is_commit(e.request) and e.status == 412 for e in bucket.proxy.log) >= 2
    assert bucket.ids(table) == list(range(6))


@both_formats
def test_listings_with_short_and_empty_pages(bucket, table_format):
    table = bucket.create(table_format)
    with bucket.proxy.rule(short_and_empty_pages):
        bucket.sandur().execute(f"INSERT INTO {table} VALUES (3); ERASE FROM {table} WHERE id = 0")
        assert bucket.ids(table) == [1, 2, 3]
    assert sum(key.endswith(".parquet") and "_log" not in key for key in bucket.objects()) == 2


def test_a_listing_that_is_cut_short_is_never_believed(bucket):
    table = bucket.create("delta")
    bucket.sandur().execute(f"INSERT INTO {table} VALUES (3)")

    def cut(request, forward):
        response = forward(request)
        return replace(response, body=response.body[: response.body.index(b"01.json")])

    with bucket.proxy.rule(When(is_listing, cut)) as rule:
        assert bucket.ids(table) == [0, 1, 2, 3]
    assert rule.hits == 1
    endless = Response(200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")
    with bucket.proxy.rule(When(is_listing, answer(endless), None)):
        assert "next page" in refusal(bucket.sandur(), f"SELECT * FROM {table}", "IO_ERROR")


def test_a_long_delta_log_is_listed_from_its_checkpoint(bucket):
    table = bucket.create("delta")
    log = "t/_delta_log"
    sandur = bucket.sandur()
    sandur.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.checkpointInterval' = '400')")
    # As if the versions up to 399 had changed nothing.
    DeltaTable(f"{bucket.root}/t", storage_options=delta_rs_options(bucket.s3)).create_checkpoint()
    checkpoint = bucket.s3.read(f"{bucket.prefix}/{log}/{1:020}.checkpoint.parquet")
    bucket.put(f"{log}/{399:020}.checkpoint.parquet", checkpoint)
    bucket.put(f"{log}/{399:020}.json", b'{"commitInfo": {}}')
    sandur.execute(f"INSERT INTO {table} VALUES (3)")
    bucket.proxy.log.clear()
    sandur.execute(f"INSERT INTO {table} VALUES (4)")
    assert bucket.ids(table) == [0, 1, 2, 3, 4]
    starts = {request.query.get("start-after") for request in bucket.requests(is_listing)}
    assert starts == {f"{bucket.prefix}/{log}/{400:020}"}
    assert bucket.ids(f"{table} VERSION AS OF 1") == [0, 1, 2]
    for hint in [b'{"version": 401}', b'{"version": 9000}', b"{"]:
        bucket.put(f"{log}/_last_checkpoint", hint)
        assert bucket.ids(table) == [0, 1, 2, 3, 4]
    bucket.put(f"{log}/_last_checkpoint", b'{"version": 400}')
    bucket.put(f"{log}/{400:020}.checkpoint.parquet", b"damaged")
    assert bucket.ids(table) == [0, 1, 2, 3, 4]


def test_files_are_removed_in_batches(bucket):
    sandur = bucket.sandur()
    sandur.execute(
        f"CREATE TABLE t USING delta PARTITIONED BY (p) LOCATION '{bucket.root}/t' "
        "AS SELECT id, id AS p FROM range(40)"
    )
    stuck = next(key for key in bucket.objects() if key.endswith(".parquet"))
    entry = f"<Object><Key>{stuck}</Key></Object>".encode()

    def fail_one(request, forward):
        response = forward(request)
        bucket.s3.client.put_object(Bucket=BUCKET, Key=stuck)
        failed = f"<Error><Key>{stuck}</Key><Code>InternalError</Code></Error>"
        return replace(response, body=f"<DeleteResult>{failed}</DeleteResult>".encode())

    bucket.proxy.log.clear()
    with bucket.proxy.rule(When(lambda request: entry in request.body, fail_one)) as rule:
        sandur.execute("DROP TABLE t PURGE")
    assert rule.hits == 1
    assert bucket.objects() == []
    assert len(bucket.proxy.log) < 30


def load_large(bucket, large_file):
    return (
        f"CREATE TABLE delta.`{bucket.root}/t` USING delta AS SELECT * FROM parquet.`{large_file}`"
    )


def test_a_large_file_is_uploaded_in_parts_and_copied_by_the_server(bucket, large_file):
    sandur = bucket.sandur(SMALL_PARTS)
    faults = When(is_part, drop_reply, skip=1), When(is_completion, drop_reply)
    bucket.proxy.rules = faults
    sandur.execute(load_large(bucket, large_file))
    assert [fault.hits for fault in faults] == [1, 1]
    assert max(len(request.body) for request in bucket.requests(is_part)) == 5 * 2**20
    size = sum({part.target: len(part.body) for part in bucket.requests(is_part)}.values())

    bucket.proxy.log.clear()
    sandur.execute(f"UPDATE delta.`{bucket.root}/t` SET flag = 1 WHERE id = 7")
    assert sum(exchange.bytes_returned for exchange in bucket.proxy.log) < size * 0.8
    cannot_copy = answer(error(501, "NotImplemented"))
    with bucket.proxy.rule(
        When(lambda r: "x-amz-copy-source" in r.headers, cannot_copy, None)
    ) as rule:
        sandur.execute(f"UPDATE delta.`{bucket.root}/t` SET flag = 2 WHERE id = 8")
    assert rule.hits > 0
    found = DeltaTable(
        f"{bucket.root}/t", storage_options=delta_rs_options(bucket.s3)
    ).to_pyarrow_table()
    assert found["text"].equals(pq.read_table(large_file)["text"])
    assert found["flag"].to_pylist()[6:10] == [0, 1, 2, 0]
    assert bucket.open_uploads() == []


def test_only_the_smallest_part_around_a_changed_page_passes_through(bucket, large_file):
    table = f"delta.`{bucket.root}/t`"
    bucket.sandur({"sandur.threads": "1"}).execute(load_large(bucket, large_file))

    def is_copy(request):
        return "x-amz-copy-source" in request.headers

    def update(key):
        """Gives the sizes of the parts that were uploaded."""
        bucket.proxy.log.clear()
        bucket.sandur().execute(f"UPDATE {table} SET text = 'new' WHERE id = {key}")
        return [len(part.body) for part in bucket.requests(is_part) if not is_copy(part)]

    assert max(update(100_000)) == 5 * 2**20
    (first,) = (part for part in bucket.requests(is_copy) if part.query["partNumber"] == "1")
    assert first.headers["x-amz-copy-source-range"].startswith("bytes=0-")
    assert first.headers["x-amz-copy-source-if-match"]
    assert sum(update(249_999)) < 2**20

    # S3 may fail a copy after it has sent the status.
    failed = replace(error(500, "InternalError"), status=200)
    with bucket.proxy.rule(When(is_copy, answer(failed))) as rule:
        assert sum(update(249_998)) < 2**20
    assert rule.hits == 1
    texts = pq.read_table(large_file)["text"].to_pylist()
    texts[100_000] = texts[-1] = texts[-2] = "new"
    found = DeltaTable(f"{bucket.root}/t", storage_options=delta_rs_options(bucket.s3))
    assert found.to_pyarrow_table()["text"].to_pylist() == texts
    assert bucket.open_uploads() == []


def test_a_column_larger_than_memory_allows_is_read_in_windows(bucket, large_file):
    bucket.put("large.parquet", large_file.read_bytes())
    sandur = bucket.sandur({"sandur.memory": "256MB", "sandur.threads": "16"})
    query = "SELECT count(*) AS n, max(text) AS top, sum(length(text)) AS total FROM parquet.`{}`"
    remote, local = sandur.records(
        f"{query.format(f'{bucket.root}/large.parquet')}; {query.format(large_file)}"
    )
    assert remote == local
    sizes = [exchange.bytes_returned for exchange in bucket.proxy.log]
    assert max(sizes) <= 3 * 2**20
    assert sum(sizes) < large_file.stat().st_size * 1.1


def test_columns_are_fetched_together_and_files_side_by_side(bucket):
    columns = ", ".join(f"CAST(rand() * 1e9 AS BIGINT) AS c{i}" for i in range(30))
    table = bucket.create("delta", f"SELECT {columns} FROM range(5000)")
    assert bucket.sandur().arrow(f"SELECT * FROM {table}").num_rows == 5000
    assert len(bucket.requests(is_data)) == 2

    sandur = bucket.sandur({"sandur.threads": "1"})
    sandur.execute(f"INSERT INTO {table} SELECT * FROM {table} LIMIT 1;" * 3)
    together = threading.Barrier(4, timeout=20)

    def all_at_once(request, forward):
        together.wait()
        return forward(request)

    with bucket.proxy.rule(When(is_data, all_at_once, 4)):
        assert sandur.arrow(f"SELECT c0 FROM {table}").num_rows == 5003
    assert not together.broken


def test_an_object_that_is_replaced_while_it_is_read_is_an_error(bucket):
    def parquet(first):
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table({"id": pa.arange(first, first + 50_000)}), sink, compression="none")
        return sink.getvalue().to_pybytes()

    def replace_it(request, forward):
        bucket.put("a.parquet", parquet(1))
        return forward(request)

    bucket.put("a.parquet", parquet(0))
    with bucket.proxy.rule(When(lambda request: "if-match" in request.headers, replace_it)):
        query = f"SELECT sum(id) FROM parquet.`{bucket.root}/a.parquet`"
        assert "was replaced" in refusal(bucket.sandur(), query, "IO_ERROR")


@pytest.mark.parametrize(
    ("step", "reply", "code"),
    [
        (is_part, error(403, "AccessDenied"), "ACCESS_DENIED"),
        (is_completion, error(200, "InternalError"), "IO_ERROR"),
    ],
    ids=["a part is refused", "completing fails after its status"],
)
def test_a_failed_upload_is_aborted(bucket, large_file, step, reply, code):
    with bucket.proxy.rule(When(step, answer(reply), None, skip=step is is_part)):
        refusal(bucket.sandur(SMALL_PARTS | {TIMEOUT: "3s"}), load_large(bucket, large_file), code)
    assert bucket.requests(
        lambda request: request.method == "DELETE" and "uploadId" in request.query
    )
    assert bucket.open_uploads() == bucket.objects() == []


def test_an_interrupted_upload_is_aborted(bucket, large_file):
    command = [*bucket.sandur(SMALL_PARTS).command, "-e", load_large(bucket, large_file)]

    def interrupt(request, forward):
        process.send_signal(signal.SIGINT)
        return forward(request)

    with bucket.proxy.rule(When(is_part, interrupt)):
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment())
        assert "CANCELLED" in process.communicate()[1]
    assert bucket.open_uploads() == bucket.objects() == []


def test_delta_rs_takes_turns(bucket, s3):
    options = delta_rs_options(s3)
    location = f"{bucket.root}/t"
    table = f"delta.`{location}`"
    rows = pa.table({"id": [0, 1], "p": ["a b", "c+d%"]})
    write_deltalake(location, rows, partition_by="p", storage_options=options)
    bucket.sandur().execute(
        "".join(f"INSERT INTO {table} VALUES ({i}, 'e f');" for i in range(2, 12))
        + f"DELETE FROM {table} WHERE id > 2"
    )
    theirs = DeltaTable(location, storage_options=options)
    assert sorted(theirs.to_pyarrow_table()["id"].to_pylist()) == [0, 1, 2]
    theirs.update({"id": "id + 10"})
    assert bucket.ids(table) == [10, 11, 12]


def test_pyiceberg_takes_turns(bucket, s3):
    sandur = bucket.sandur()
    sandur.execute(
        f"CREATE TABLE t USING iceberg PARTITIONED BY (p) LOCATION '{bucket.root}/t' "
        "AS SELECT id, 'a b+c' AS p FROM range(3)"
    )
    catalog = SqlCatalog(
        "spark_catalog", uri=f"sqlite:///{bucket.folder}/catalog.db", **s3.properties
    )
    theirs = catalog.load_table("default.t")
    theirs.delete("id = 0")
    theirs.append(pa.table({"id": [3], "p": ["d/e%"]}, theirs.schema().as_arrow()))
    sandur.execute("UPDATE t SET id = id + 10")
    found = catalog.load_table("default.t").scan().to_arrow()
    assert sorted(found["id"].to_pylist()) == bucket.ids("t") == [11, 12, 13]
