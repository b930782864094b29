"""The batches of bench/programs. Each function makes its input in the current folder."""

import dataclasses
import http.server
import os
import random
import shutil
import string
import subprocess
import threading
import time
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
MIB = 1 << 20


@dataclasses.dataclass
class Batch:
    title: str
    command: str  # for a shell, with {} for the argument
    arguments: list
    memory: int = 0  # the cgroup's limit in bytes; 0 for none
    niced_loops: int = 0
    paced: bool = False  # by timers, so that a fixed number of slots always takes the same time
    direct: bool = False  # xargs and brim need no shell for it, and it cannot fail


def count(per_core):
    return max(1, round(per_core * CORES * float(os.environ.get("SCALE", 1))))


def numbers(n):
    return [str(i + 1) for i in range(n)]


def shell(command):
    subprocess.run(command, shell=True, check=True)


def script(name, body):
    Path(name).write_text(f"#!/bin/bash\nset -e -o pipefail\n{body}\n")
    os.chmod(name, 0o755)


def text(name, mib):
    """Writes words that compress about as prose does. gzip sees only 32 KiB, so they may repeat."""
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    block = " ".join(rng.choices(words, weights, k=MIB // 3)).encode()[:MIB]
    Path(name).write_bytes((block * (int(mib) + 1))[: int(mib * MIB)])
    return name


def links(source, pattern, names):
    """Gives one file many names, so that the inputs of a big machine take no more space."""
    paths = [pattern.format(name) for name in names]
    for path in paths:
        os.link(source, path)
    return paths


def texts(n, mib):
    return links(text("text", mib), "part{}.txt", numbers(n))


def pipeline():
    return Batch("`cat \\| gzip \\| gzip -d \\| wc`", "cat {} | gzip | gzip -d | wc",
                 texts(count(5), 16))


def x264():
    shell("ffmpeg -v error -f lavfi -i testsrc2=size=640x360:rate=25:duration=4 "
          "-vf noise=alls=8:allf=t:all_seed=1 -c:v mpeg4 -q:v 3 clip.avi")
    return Batch("ffmpeg with x264",
                 "ffmpeg -nostdin -v error -y -i {} -c:v libx264 -preset veryfast {}.mp4",
                 links("clip.avi", "clip{}.avi", numbers(count(4))))


def minimap2():
    rng = random.Random(1)
    genome = "".join(rng.choices("ACGT", k=1_000_000))
    Path("genome.fa").write_text(f">chr1\n{genome}\n")
    with open("reads.fq", "w") as out:
        for i in range(30_000):
            start = rng.randrange(len(genome) - 150)
            read = list(genome[start : start + 150])
            for at in rng.sample(range(150), 2):
                read[at] = rng.choice("ACGT")
            out.write(f"@r{i}\n{''.join(read)}\n+\n{''.join(rng.choices('FFFF:,', k=150))}\n")
    return Batch("`minimap2 \\| samtools sort`",
                 "minimap2 -v 1 -a -x sr genome.fa {} | samtools sort -o {}.bam",
                 links("reads.fq", "sample{}.fq", numbers(count(5))))


def niced():
    return Batch("gzip beside a `nice 19` loop on each core", "gzip -c {} | wc -c",
                 texts(count(5), 16), niced_loops=CORES)


def named():
    def name(i):
        return (name(i // 26 - 1) if i >= 26 else "S") + string.ascii_lowercase[i % 26]

    names = [name(i) for i in range(count(9))]
    links(text("text", 10), "{}.txt", names)
    script("compress", 'gzip -c "$1.txt" | wc -c')
    return Batch("Small jobs named `Sa`, `Sb`... in 512 MiB a core", "./compress {}", names,
                 memory=512 * MIB * CORES)


def skewed():
    """The last file is one core's share of the work, so all cores stay busy only if it starts first."""
    rng = random.Random(1)
    sizes = [rng.lognormvariate(1.2, 0.7) for _ in range(count(7))]
    sizes.append(sum(sizes) / max(1, CORES - 1))
    return Batch("Files of skewed sizes, the biggest last", "gzip -c {} | wc -c",
                 [text(f"part{i + 1}.txt", size) for i, size in enumerate(sizes)])


def empty():
    # A path, since a shell has a `true` of its own.
    return Batch("Empty jobs", shutil.which("true") + " {}", numbers(count(1000)), direct=True)


def take_memory(size):
    """dd holds one block for as long as its reader takes."""
    return f"dd if=/dev/zero bs={size} count=1 iflag=fullblock status=none | md5sum"


def skipped():
    done = count(3)
    for name in numbers(done):
        Path(f"{name}.out").touch()
    script("step", f'[ ! -e "$1.out" ] || exit 0\nsleep 3\n{take_memory("400MB")}')
    return Batch("Wait 3 s, then take 400 MB of 512 MiB a core; the first exit at once",
                 "./step {}", numbers(done + count(3)), memory=512 * MIB * CORES, paced=True)


def small_first():
    script("step", 'if [ "$1" = 1 ]; then size=4MB; else size=400MB; fi\n'
                   f'sleep 3\n{take_memory("$size")}')
    return Batch("The same, but the first takes 4 MB", "./step {}", numbers(count(3)),
                 memory=512 * MIB * CORES, paced=True)


def big():
    script("step", f"sleep 3\n{take_memory('800MB')}")
    return Batch("Wait 3 s, then take 800 MB of 1 GiB a core", "./step {}", numbers(count(2)),
                 memory=1024 * MIB * CORES, paced=True)


def sqlite():
    """A job first waits for longer than SQLite does between its tries for the lock. Otherwise each
    new job would pass the one that waits, which would then fail under xargs too."""
    shell("sqlite3 results.db 'CREATE TABLE results (job)'")
    script("record", "sleep 0.15\n"
           f"sqlite3 -bail results.db '.timeout {500 * CORES}' 'PRAGMA synchronous = OFF' "
           "'BEGIN IMMEDIATE' \"INSERT INTO results VALUES ($1)\" '.shell sleep 0.25' COMMIT")
    return Batch("Each holds one SQLite file for 0.25 s", "./record {}", numbers(count(30)),
                 paced=True)


def downloads(title, delays, most_clients):
    slots = threading.Semaphore(most_clients)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if not slots.acquire(blocking=False):
                self.send_error(503)
                return
            time.sleep(delays[int(self.path[1:]) - 1])
            slots.release()
            self.send_response(200)
            self.end_headers()
            self.wfile.write(bytes(64 << 10))

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = len(delays)

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    return Batch(title, f"curl -q -fsS --noproxy 127.0.0.1 -o page{{}} {url}/{{}}",
                 numbers(len(delays)), paced=True)


def refusing():
    return downloads("Downloads from a server that takes 4 clients a core", [0.25] * count(30),
                     4 * CORES)


def latency():
    rng = random.Random(1)
    delays = [rng.lognormvariate(-1.25, 0.6) for _ in range(count(30))]
    return downloads("Downloads with varied latency", delays, len(delays))


def idle():
    return Batch("Idle for 2 s, then compute", "sleep 2; gzip -c {} | wc -c",
                 texts(count(4), 10), paced=True)


def quarter():
    """No real program takes the same share of a core on every machine, so this is bench/work.c."""
    return Batch("Quarter-core jobs", "work --duty 0.25 --seconds {}",
                 [("0.5", "0.75", "1")[i % 3] for i in range(count(15))], paced=True)


BATCHES = {make.__name__.replace("_", "-"): make for make in (
    pipeline, x264, minimap2, niced, named, skewed, empty, skipped, small_first, big, sqlite,
    refusing, idle, quarter, latency)}
