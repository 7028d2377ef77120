"""`hive-progress` as a real process, reporting to a real daemon."""

import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support.daemon import Daemon, eventually


class Wrapper:
    def __init__(self, node):
        self.node, self.http = node, node.http()
        self.env = node.env | node.session("B1")

    def start(self, script, *options, env=None, **popen):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["sh", "-c", script] if isinstance(script, str) else script
        return subprocess.Popen(
            ["hive-progress", *options, "--", *command],
            env=self.env | (env or {}),
            cwd=self.node.folder,
            **pipes | popen,
        )

    def run(self, *arguments, input=b"", **options):
        with self.start(*arguments, **options) as process:
            return *process.communicate(input), process.returncode

    def reported(self, title, **wanted):
        def find():
            runs = self.http.get("/progress?details=true").json()["runs"]
            return next((r for r in runs if ({"title": title} | wanted).items() <= r.items()), None)

        return eventually(find)


@pytest.fixture(scope="module")
def wrap(tmp_path_factory):
    node = Daemon(tmp_path_factory.mktemp("wrapper"))
    yield Wrapper(node.init_repository())
    node.close()


def python(code):
    return [sys.executable, "-c", code]


def test_bytes_stdin_and_the_exit_code_pass_through(wrap):
    data = random.Random(1).randbytes(3_000_000) + b"\r50%\r\n##hive-prog"
    assert wrap.run("cat; printf 'e\\r' >&2; exit 7", input=data) == (data, b"e\r", 7)


def test_output_is_not_buffered_and_steps_are_reported(wrap):
    script = """
        echo '##hive-progress step=2 total=3 name=login'; printf 'Go? '; read _
        echo '##hive-progress wait=a slot' >&2; printf '#'; read _
        printf '\\n##hive-progress wait=\\n##hive-progress step=9 total=50\\n'; read _
        printf '##hive-progress log=/tmp/run 1'; exit 3
    """
    with wrap.start(script, "--title", "steps", bufsize=0) as process:
        assert process.stdout.read(4) == b"Go? "
        wrap.reported("steps", step=1, total=3, stepName="login", agentName="B1")
        process.stdin.write(b"\n")
        assert process.stdout.read(1) == b"#"
        wrap.reported("steps", waitingFor="a slot")
        process.stdin.write(b"\n")
        wrap.reported("steps", waiting=False, step=3, total=3)
        assert process.communicate(b"\n") == (b"\n", b"")
    wrap.reported("steps", state="failed", summary="exit code 3", logPath="/tmp/run 1", exitCode=3)


def test_a_total_that_comes_after_the_start_is_taken(wrap):
    with wrap.start(
        "read _; echo '##hive-progress step=2 total=4'; read _", "--title", "late"
    ) as late:
        wrap.reported("late", total=None)
        os.write(late.stdin.fileno(), b"\n")
        wrap.reported("late", total=4, step=1)


def test_joined_streams_keep_their_order(wrap):
    script = "for i in 1 2 3; do echo o$i; echo e$i >&2; done"
    assert wrap.run(script, stderr=subprocess.STDOUT)[0].split() == b"o1 e1 o2 e2 o3 e3".split()


def test_the_estimate_comes_from_runs_that_passed(wrap):
    script = "echo '##hive-progress total=1'; read code; exit $code"
    for title, code, estimated in (("e1", 1, False), ("e2", 0, False), ("e3", 0, True)):
        with wrap.start(script, "--title", title) as process:
            assert (wrap.reported(title)["expectedMs"] is not None) == estimated
            process.communicate(b"%d\n" % code)
    assert wrap.node.git("status", "--porcelain") == ""


def test_without_a_title_the_command_line_is_kept_private(wrap):
    with wrap.start(["sh", "-c", "cat", b"SECRET\xff"]):
        assert wrap.reported("sh -c cat 'SECRET?'")["titleFromCommand"]
    assert "SECRET" not in wrap.http.get("/progress").text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_reaches_the_command_and_ends_both_alike(wrap, number):
    with wrap.start(
        "echo '##hive-progress total=1'; echo; exec cat", "--title", number.name
    ) as process:
        process.stdout.readline()
        wrap.reported(number.name)
        process.send_signal(number)
        assert process.wait() == -number
    state = "stopped" if number == signal.SIGINT else "failed"
    wrap.reported(number.name, state=state, exitCode=128 + number)


def test_a_second_interrupt_ends_everything_that_it_started(wrap):
    script = "trap 'echo no' INT; sleep 600 & echo $!; while :; do wait; done"
    with wrap.start(script) as process:
        sleeper = psutil.Process(int(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == b"no\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGKILL
    eventually(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


def test_killed_it_shows_as_ended_without_a_report(wrap):
    with wrap.start("echo '##hive-progress total=1'; exec cat", "--title", "killed") as process:
        wrap.reported("killed")
        process.kill()
    wrap.reported("killed", stopReason="no-report")


def test_a_closed_pipe_reaches_the_command(wrap):
    with wrap.start("while :; do echo y; done") as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_a_background_process_neither_holds_it_up_nor_loses_its_output(wrap):
    with wrap.start("exec 3<&0; (read _ <&3; echo later) & echo now") as process:
        assert process.wait() == 0
        assert process.communicate(b"\n")[0] == b"now\nlater\n"


def test_a_missing_command_exits_as_in_a_shell(wrap):
    _, error, code = wrap.run(["no-such-command"])
    assert (code, error) == (
        127,
        b"hive-progress: can't run 'no-such-command': No such file or directory\n",
    )


@pytest.mark.parametrize(
    "env", [{"HIVE_PROGRESS": "0"}, {"HIVE_API_TOKEN": "", "HIVE_API_TOKEN_FILE": ""}]
)
def test_with_reporting_off_it_becomes_the_command(wrap, env):
    with wrap.start("echo $$ $HIVE_PROGRESS_WRAPPED", env=env) as process:
        assert int(process.stdout.read()) == process.pid


def test_inside_another_it_only_runs_the_command(wrap):
    inner = "echo '##hive-progress total=2'; echo $HIVE_PROGRESS_WRAPPED; exec cat"
    with wrap.start(
        ["hive-progress", "--title", "inner", "sh", "-c", inner], "--title", "outer"
    ) as outer:
        wrap.reported("outer", total=2)
        assert outer.communicate()[0] == b"1\n"
    assert "inner" not in wrap.http.get("/progress").text


@pytest.mark.parametrize("trouble", ["absent", "hanging", "refusing", "nonsense"])
def test_trouble_with_hive_changes_nothing(wrap, trouble):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if trouble == "hanging":
            own.listen()
        env = {
            "refusing": {"HIVE_API_TOKEN": "wrong"},
            "nonsense": {"HIVE_API_URL": "http://[", "HIVE_HOME": "/dev/null/x"},
        }.get(trouble, {"HIVE_API_URL": f"http://127.0.0.1:{own.getsockname()[1]}"})
        script = "echo '##hive-progress step=1 total=2'; echo out"
        assert wrap.run(script, env=env) == (b"out\n", b"", 0)


@pytest.fixture
def pty():
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (31, 97))
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


def read_until(descriptor, ending):
    seen = b""
    while not seen.endswith(ending):
        seen += os.read(descriptor, 1)
    return seen


def test_output_to_a_terminal_is_a_terminal_to_the_command(wrap, pty):
    ours, theirs = pty
    code = (
        "import os; print('##hive-progress step=1'); print(os.isatty(0), *os.get_terminal_size())"
    )
    assert wrap.run(python(code), stdout=theirs)[1:] == (b"", 0)
    assert read_until(ours, b"\n") == b"False 97 31\r\n"


def test_in_a_terminal_keys_resizing_and_ctrl_c_work(wrap, pty):
    ours, theirs = pty
    modes = termios.tcgetattr(theirs)
    code = """if True:
        import getpass, os, signal, sys, time
        signal.signal(signal.SIGWINCH, lambda *_: print(*os.get_terminal_size()))
        signal.signal(signal.SIGINT, lambda *_: sys.exit(5))
        print("##hive-progress total=1")
        print(getpass.getpass("Password:").upper())
        while True: time.sleep(0.05)
    """
    with wrap.start(
        python(code),
        "--title=keys",
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ) as process:
        assert read_until(ours, b":") == b"Password:"
        wrap.reported("keys")
        os.write(ours, b"quiet\r")
        assert read_until(ours, b"T\r\n") == b"\r\nQUIET\r\n"
        termios.tcsetwinsize(ours, (20, 60))
        assert read_until(ours, b"\n") == b"60 20\r\n"
        os.write(ours, b"\x03")
        assert process.wait() == 5
    assert termios.tcgetattr(theirs) == modes
    wrap.reported("keys", state="stopped", exitCode=5)


def test_with_no_command_it_shows_its_usage(wrap):
    _, error, code = wrap.run([])
    assert (code, b"Missing argument 'COMMAND" in error) == (2, True)


def test_a_command_that_ignores_an_interrupt_is_ended_in_time(wrap):
    with wrap.start("trap '' INT; echo; exec cat") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGKILL


def test_output_that_cannot_be_written_is_a_failure(wrap):
    with open(os.devnull, "rb") as read_only:
        _, error, code = wrap.run("echo lost", stdout=read_only)
    assert (code, error) == (
        1,
        b"hive-progress: can't write the command's output: Bad file descriptor\n",
    )


def test_sessions_are_given_a_launcher_for_it(wrap):
    command = [wrap.node.home.programs / "hive-progress", "--", "echo", "hello"]
    assert subprocess.check_output(command, env=wrap.env) == b"hello\n"
