"""The two servers under comparison: a real etcd and kube-apiserver, and `settle serve`. Both listen on loopback."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
START_SECONDS = 180
PACKAGES = ("etcd", "kubernetes-server=1.34.3")


@dataclass
class Answer:
    code: int
    body: Any


@dataclass
class Server:
    """One kept-alive connection, and the time spent waiting on it."""

    connection: http.client.HTTPConnection
    headers: dict[str, str] = field(default_factory=dict)
    start_seconds: float = 0
    busy_seconds: float = 0
    requests: int = 0

    def send(self, method: str, path: str, body: object = None, content_type: str = "application/json") -> Answer:
        payload = None if body is None else json.dumps(body, separators=(",", ":"), sort_keys=True).encode()
        headers = {"Content-Type": content_type, "User-Agent": "conformance", **self.headers}
        began = time.perf_counter()
        try:
            self.connection.request(method, path, payload, headers)
            response = self.connection.getresponse()
            text = response.read()
        except http.client.RemoteDisconnected:
            # Kubernetes hangs up on a request that makes it panic.
            self.connection.close()
            return Answer(0, {"message": "the server hung up"})
        self.busy_seconds += time.perf_counter() - began
        self.requests += 1
        return Answer(response.status, json.loads(text) if text.startswith(b"{") else {"text": text.decode()})


def find_programs(install_into: Path) -> tuple[str, str]:
    """etcd and kube-apiserver, installed from conda-forge if they are nowhere else."""
    folders = [os.environ.get("KUBEBUILDER_ASSETS", ""), os.environ.get("PATH", ""), str(install_into / "bin")]
    path = os.pathsep.join(filter(None, folders))
    etcd, apiserver = shutil.which("etcd", path=path), shutil.which("kube-apiserver", path=path)
    if etcd and apiserver:
        return etcd, apiserver
    if not shutil.which("micromamba"):
        sys.exit("needs etcd and kube-apiserver 1.34 in $KUBEBUILDER_ASSETS or on PATH, or micromamba to install them")
    print(f"Installing {' and '.join(PACKAGES)} from conda-forge into {install_into}", file=sys.stderr)
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(install_into), "--channel", "conda-forge"]
    subprocess.run([*command, *PACKAGES], check=True)
    return str(install_into / "bin/etcd"), str(install_into / "bin/kube-apiserver")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def running(command: list[str], connect: Callable[[], Server], probes: list[str]) -> Iterator[Server]:
    """Runs a program for the length of the block, which begins once it answers all the probes."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, env={}) as process:
        try:
            while process.poll() is None and (waited := time.perf_counter() - began) < START_SECONDS:
                with contextlib.suppress(OSError, http.client.HTTPException):
                    server = connect()
                    if all(server.send("GET", probe).code == 200 for probe in probes):
                        break
                time.sleep(waited / 50)
            else:
                log.seek(0)
                sys.exit(f"{command[0]} did not start:\n{log.read().decode(errors='replace')[-2000:]}")
            server.start_seconds = time.perf_counter() - began
            yield server
        finally:
            process.kill()


def plain(port: int) -> Callable[[], Server]:
    return lambda: Server(http.client.HTTPConnection(HOST, port, timeout=60))


def simulated(settle: Path) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    command = [str(settle), "serve", "--no-controllers", "--port", str(port)]
    return running(command, plain(port), ["/api/v1/namespaces/default"])


@contextlib.contextmanager
def real(install_into: Path) -> Iterator[Server]:
    etcd, apiserver = find_programs(install_into)
    with tempfile.TemporaryDirectory(prefix="settle-conformance-") as folder:
        etcd_port = free_port()
        clients, peers = f"http://{HOST}:{etcd_port}", f"http://{HOST}:{free_port()}"
        store = [etcd, f"--data-dir={folder}/etcd", "--unsafe-no-fsync", f"--initial-cluster=default={peers}"]
        store += [f"--{flag}-client-urls={clients}" for flag in ("listen", "advertise")]
        store += [f"--{flag}-peer-urls={peers}" for flag in ("listen", "initial-advertise")]
        with running(store, plain(etcd_port), ["/health"]) as database:
            port, token = free_port(), secrets.token_hex()
            Path(folder, "tokens").write_text(f"{token},tester,tester,system:masters\n")

            def connect() -> Server:
                trust = ssl.create_default_context(cafile=f"{folder}/apiserver.crt")
                connection = http.client.HTTPSConnection(HOST, port, timeout=60, context=trust)
                return Server(connection, {"Authorization": f"Bearer {token}"})

            command = [apiserver, f"--etcd-servers={clients}", f"--secure-port={port}", f"--cert-dir={folder}"]
            command += [f"--{flag}-address={HOST}" for flag in ("bind", "advertise")]
            command += [f"--service-account-{flag}-file={folder}/apiserver.key" for flag in ("key", "signing-key")]
            command += [f"--service-account-issuer=https://{HOST}", f"--token-auth-file={folder}/tokens"]
            command += ["--anonymous-auth=false", "--endpoint-reconciler-type=none", "--allow-privileged"]
            command += ["--service-cluster-ip-range=10.96.0.0/16"]
            with running(command, connect, ["/readyz", "/api/v1/namespaces/default"]) as server:
                server.start_seconds += database.start_seconds
                yield server
