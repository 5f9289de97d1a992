"""What only a process of its own can show."""


def test_no_other_package_is_needed(run_python):
    script = """
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "polars", "IPython"]))
import sandur
spark = sandur.connect()
spark.createDataFrame([(1, "a"), (None, "b")], ["id", "s"]).write.saveAsTable("t")
print(spark.table("t").orderBy("s").collect(), "pandas" in sys.modules)
print(spark.createDataFrame(spark.table("t").toPandas()).orderBy("s").collect())
"""
    assert run_python(script).splitlines() == [
        "[Row(id=1, s='a'), Row(id=None, s='b')] False",
        "[Row(id=1.0, s='a'), Row(id=None, s='b')]",
    ]


def test_ctrl_c_stops_endless_work_and_leaves_the_session_usable(run_python):
    # The timer's thread can send the signal only if the GIL is released.
    script = """
import os, signal, threading, pyarrow, sandur
signal.signal(signal.SIGINT, signal.default_int_handler)
spark = sandur.connect()
spark.sql("CREATE TABLE t (id BIGINT)")
endless = spark.range(10**15).where("id % 7 = 9 - sign(id)")
endless.createOrReplaceTempView("endless")
for work in [
    endless.count,
    endless.show,
    lambda: pyarrow.table(spark.sql("SELECT * FROM range(1000000000000000) WHERE id < 200000 OR id % 7 = 9 - sign(id)")),
    lambda: spark.sql("INSERT INTO t SELECT * FROM endless"),
    endless.writeTo("t").append,
]:
    try:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            work()
        finally:
            print(end="", flush=True)
    except KeyboardInterrupt:
        print("stopped", spark.table("t").count())
"""
    assert run_python(script) == "stopped 0\n" * 5


def test_deep_queries_need_no_stack_of_the_calling_thread(run_python):
    script = """
import threading, sandur
from sandur import functions as F
def work():
    spark = sandur.connect()
    frame = spark.range(2).select(F.expr("(" * 150 + "id" + " + 1" * 400 + ")" * 150).alias("id"))
    for _ in range(150):
        frame = frame.selectExpr("id + 1 AS id")
    frame.createOrReplaceTempView("deep")
    print([row.id for row in spark.table("deep").orderBy("id").collect()])
threading.stack_size(64 << 10)
threading.Thread(target=work).start()
"""
    assert run_python(script) == "[550, 551]\n"
